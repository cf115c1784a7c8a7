#include "parse/watch_line.h"

#include <algorithm>

#include "base/find.h"
#include "base/text.h"

namespace cudawhy {

std::optional<WatchLine> FindWatchLine(std::string_view line) {
  constexpr size_t kLongestPrefix = 200;      // Of a launcher's labels and a logger's time.
  constexpr size_t kLongestWatchLine = 2400;  // A longer one holds other lines too.
  constexpr std::string_view kRecord = "cudawhy-record/";
  constexpr std::string_view kName = "cudawhy";
  const std::string_view head = line.substr(0, kLongestPrefix);
  for (size_t at = head.find(kName); at != kNotFound; at = head.find(kName, at + 1)) {
    if (line.size() > kLongestWatchLine) break;
    std::string_view rest = line.substr(at);
    if (rest.starts_with("cudawhy probe: ") || rest.starts_with("cudawhy recorder: ")) {
      if (Contains(line, "\"")) break;  // It is in a logger's JSON.
      return WatchLine{.kind = WatchLine::Kind::kNotice, .text = rest.substr(0, rest.find('\x1B'))};
    }
    if (!rest.starts_with(kRecord)) continue;
    rest.remove_prefix(kRecord.size());
    const std::string_view version = rest.substr(0, rest.find_first_not_of("0123456789"));
    rest.remove_prefix(version.size());
    if (version.empty() || !rest.starts_with(R"( {"id":)")) continue;
    return WatchLine{.version = version, .text = rest.substr(1, rest.rfind('}'))};
  }
  return std::nullopt;
}

}  // namespace cudawhy
