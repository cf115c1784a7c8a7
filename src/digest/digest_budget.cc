#include "digest/digest_budget.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string>

#include "digest/digest_json_fields.h"

namespace cudawhy {
namespace {

constexpr const char* kThinnedLimit =
    "to bound memory, only the first and last errors and clues were kept, and of a long traceback "
    "perhaps only its end";

// About what `value` holds beyond its own size.
template <typename T>
size_t HeldBytes(const T& value) {
  size_t bytes = 0;
  if constexpr (std::same_as<T, std::string>) {
    bytes = value.size();
  } else if constexpr (std::same_as<T, NumberSet>) {
    bytes = value.HeldBytes();
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& item : value) bytes += sizeof(item) + HeldBytes(item);
  } else if constexpr (requires { value.second; }) {
    bytes = 4 * sizeof(void*) + HeldBytes(value.second);  // A map's node.
  } else if constexpr (std::is_class_v<T>) {
    digest_json::Fields(value, [&](const char* /*name*/, const auto& field, auto... /*bounds*/) {
      bytes += HeldBytes(field);
    });
  }
  return bytes;
}

// Keeps entries from both ends in turn, and at least one from each. Returns whether any went.
template <typename T>
bool KeepEnds(std::vector<T>& list, size_t allowance) {
  auto front = list.begin();
  auto back = list.end();
  size_t bytes = 0;
  for (size_t kept = 0; front != back; ++kept) {
    const bool from_front = kept % 2 == 0;
    bytes += sizeof(T) + HeldBytes(from_front ? *front : *std::prev(back));
    if (bytes > allowance && kept >= 2) break;
    from_front ? ++front : --back;
  }
  if (front == back) return false;
  list.erase(front, back);
  list.shrink_to_fit();
  return true;
}

// The innermost frames are those that say where it failed. Returns whether any went.
bool KeepInnermostFrames(std::vector<ErrorEvent>& errors) {
  constexpr ptrdiff_t kKeptFrames = 16;  // A module's call and the library below it take ten.
  bool thinned = false;
  for (ErrorEvent& error : errors) {
    if (std::ssize(error.frames) <= kKeptFrames) continue;
    error.frames = std::vector(error.frames.end() - kKeptFrames, error.frames.end());
    thinned = true;
  }
  return thinned;
}

// Returns the bytes that the file then takes.
size_t Thin(FileDigest& file, size_t allowance) {
  Run& run = file.run;
  bool thinned = KeepEnds(run.errors, allowance);
  if (HeldBytes(run.errors) > allowance) thinned = KeepInnermostFrames(run.errors) || thinned;
  thinned = KeepEnds(run.asserts, allowance) || thinned;
  thinned = KeepEnds(run.notes, allowance) || thinned;
  thinned = KeepEnds(run.records, allowance) || thinned;
  if (thinned && std::ranges::count(file.limits_hit, kThinnedLimit) == 0)
    file.limits_hit.emplace_back(kThinnedLimit);
  return sizeof(file) + HeldBytes(file);
}

}  // namespace

void DigestBudget::Fit(std::vector<FileDigest>& files) {
  bytes_ += Thin(files.back(), allowance_);
  while (bytes_ > most_bytes_) {
    if (allowance_ == 0) throw TooMuchToKeep();
    allowance_ /= 2;
    bytes_ = 0;
    for (FileDigest& file : files) bytes_ += Thin(file, allowance_);
  }
}

}  // namespace cudawhy
