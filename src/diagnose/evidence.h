#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/enum_names.h"

namespace cudawhy {

// What kind of input something was learnt from.
enum class Source : uint8_t {
  kLog,
  kJobState,   // What the scheduler or the wrapper saw of the job's end.
  kProject,    // Its file is named from the project's folder.
  kTraceback,  // A file and a line as a frame names them.
  kRecord,     // A line of code as the recorder or the probe names it. A cell has no file.
};
constexpr auto NamesOf(Source) {
  return Names("log", "job-state", "project", "traceback", "record");
}

// Lines and columns count from 1. `line` is 0 where there is no one line to point at.
struct Place {
  Source source = Source::kLog;
  std::string file;
  int64_t line = 0;
  int64_t column = 1;
  int64_t cell = 0;  // In a notebook, its execution count. The line then counts within it.
};

// Whether it is a line of the user's code or settings, whose text is known from there.
inline bool IsInCode(const Place& place) {
  return (place.source == Source::kProject || place.source == Source::kRecord) && place.line > 0;
}

// A job names its files from the folder that it started in, or in full.
inline bool IsSameLine(const Place& a, const Place& b) {
  const bool same_file =
      ("/" + a.file).ends_with("/" + b.file) || ("/" + b.file).ends_with("/" + a.file);
  return a.line == b.line && a.cell == b.cell && (a.cell > 0 || same_file);
}

// Something that a reader can look up, and what it shows.
struct Evidence {
  Place place;
  std::string text;  // Empty for what was counted over many lines.
  std::string why;
  std::vector<std::string> before;  // The lines directly above, in order.
  std::vector<std::string> after;
};

}  // namespace cudawhy
