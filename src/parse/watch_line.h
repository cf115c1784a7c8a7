#pragma once

// The lines that the recorder and the probe print. docs/records.md has their format.

#include <cstdint>
#include <optional>
#include <string_view>

namespace cudawhy {

struct WatchLine {
  enum class Kind : uint8_t { kRecord, kNotice };

  Kind kind = Kind::kRecord;
  std::string_view version;  // Of a record's format.
  std::string_view text;     // A record's JSON, which may be damaged; or all of a notice.
};

// The first record anywhere in `text`, from its name to the end of its JSON; or an empty text.
std::string_view FirstRecordIn(std::string_view text);

// Nothing for any other line, or for one of these that is still in a wrapper's escapes.
std::optional<WatchLine> FindWatchLine(std::string_view line);

}  // namespace cudawhy
