#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cudawhy {

// A set of ranks or thread numbers, as a bitmap that grows to its largest member.
class NumberSet {
 public:
  static constexpr int kLimit = 1 << 17;  // Members lie in [0, kLimit); others are ignored.

  void Add(int number) {
    if (number < 0 || number >= kLimit) return;
    const auto word = static_cast<size_t>(number) / 64;
    if (word >= words_.size()) words_.resize(word + 1);
    words_[word] |= uint64_t{1} << (number % 64);
  }
  void AddRange(int first, int end);  // Without `end`.
  void AddAll(const NumberSet& other);
  [[nodiscard]] bool Contains(int number) const;
  [[nodiscard]] bool Empty() const { return words_.empty(); }
  [[nodiscard]] std::vector<int> Members() const;  // Ascending.
  [[nodiscard]] int Size() const;
  [[nodiscard]] size_t HeldBytes() const { return words_.size() * sizeof(uint64_t); }
  [[nodiscard]] std::vector<std::pair<int, int>> Ranges() const;  // Ascending and inclusive.

  bool operator==(const NumberSet&) const = default;

 private:
  std::vector<uint64_t> words_;
};

// Ascending numbers as "0-2, 4, 6-7". Past `max_ranges` it ends in ", ...".
std::string FormatRanges(const std::vector<int>& numbers, size_t max_ranges = 6);

// "rank 3", or "ranks 0-2, 4".
std::string NumberedList(std::string_view noun, const std::vector<int>& numbers);

}  // namespace cudawhy
