#include "base/duration.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/text.h"

namespace cudawhy {
namespace {

struct TimeUnit {
  char letter;
  int64_t seconds;
};

constexpr auto kTimeUnits =
    std::to_array<TimeUnit>({{'w', 604'800}, {'d', 86'400}, {'h', 3600}, {'m', 60}, {'s', 1}});
constexpr size_t kLargestUnitShown = 1;
constexpr int64_t kLongestDuration = 3650 * int64_t{86'400};  // Far from a clock's overflow.

}  // namespace

std::optional<std::chrono::seconds> ParseDuration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  int64_t total = 0;
  while (!text.empty()) {
    const size_t digits = text.find_first_not_of("0123456789");
    if (digits == std::string_view::npos) return std::nullopt;
    const int64_t count = ParseInteger(text.substr(0, digits)).value_or(-1);
    const auto* unit = std::ranges::find(kTimeUnits, text[digits], &TimeUnit::letter);
    if (unit == kTimeUnits.end() || count < 0 || count > (kLongestDuration - total) / unit->seconds)
      return std::nullopt;
    total += count * unit->seconds;
    text = TrimLeft(text.substr(digits + 1));
  }
  return std::chrono::seconds(total);
}

std::string DurationText(std::chrono::seconds duration) {
  const int64_t seconds = std::max<int64_t>(0, duration.count());
  size_t at = kLargestUnitShown;
  while (at + 1 < kTimeUnits.size() && seconds < kTimeUnits.at(at).seconds) ++at;
  const TimeUnit& large = kTimeUnits.at(at);
  std::string text = std::to_string(seconds / large.seconds) + large.letter;
  if (at + 1 == kTimeUnits.size()) return text;
  const TimeUnit& small = kTimeUnits.at(at + 1);
  const int64_t rest = seconds % large.seconds / small.seconds;
  return rest == 0 ? text : text + " " + std::to_string(rest) + small.letter;
}

}  // namespace cudawhy
