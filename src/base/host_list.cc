#include "base/host_list.h"

#include <algorithm>

#include "base/text.h"

namespace cudawhy {
namespace {

// `ranges` is what stands between brackets. A range's first number gives the width of all.
bool RangesHold(std::string_view ranges, std::string_view digits) {
  const int64_t number = ParseInteger(digits).value_or(-1);
  return std::ranges::any_of(SplitAt(ranges, ','), [&](std::string_view range) {
    const std::string_view low = range.substr(0, range.find('-'));
    const std::string_view high = range.substr(range.find('-') + 1);
    return digits.size() == std::max(low.size(), std::to_string(number).size()) &&
           number >= ParseInteger(low).value_or(0) && number <= ParseInteger(high).value_or(-1);
  });
}

bool EntryHolds(std::string_view entry, std::string_view host) {
  for (size_t open = 0; (open = entry.find('[')) != std::string_view::npos;) {
    const size_t close = entry.find(']', open);
    if (close == std::string_view::npos || !host.starts_with(entry.substr(0, open))) return false;
    host.remove_prefix(open);
    const std::string_view digits = host.substr(0, host.find_first_not_of("0123456789"));
    if (!RangesHold(entry.substr(open + 1, close - open - 1), digits)) return false;
    host.remove_prefix(digits.size());
    entry.remove_prefix(close + 1);
  }
  return entry == host;
}

}  // namespace

bool HostListHolds(std::string_view list, std::string_view host) {
  bool in_brackets = false;
  for (size_t start = 0, at = 0; at <= list.size() && !host.empty(); ++at) {
    const char c = at < list.size() ? list[at] : ',';
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (c != ',' || in_brackets) continue;
    if (EntryHolds(list.substr(start, at - start), host)) return true;
    start = at + 1;
  }
  return false;
}

std::string_view SoleHost(std::string_view list) {
  return list.find_first_of(",[") == std::string_view::npos ? list : "";
}

std::string_view ShortHost(std::string_view host) {
  return std::ranges::none_of(host, IsLetter) ? host : host.substr(0, host.find('.'));
}

}  // namespace cudawhy
