#pragma once

#include <string>
#include <vector>

#include "digest/digest.h"
#include "digest/redactor.h"

namespace cudawhy {

// Gathers what the recorder and the probe printed in one run. The lines of a record may be far
// apart, or come twice, as when a notebook's error repeats its output.
class WatchTable {
 public:
  // `text` is a line for which FindWatchLine holds.
  void Add(std::string_view text, int64_t line);
  void Append(WatchTable later);

  void CopyTo(Run& run, const Redactor& redactor, std::vector<std::string>& limits_hit) const;

 private:
  void AddRecord(std::string_view json, int64_t line);
  void AddNotice(std::string_view text);

  std::vector<WatchRecord> records_;
  std::vector<std::string> notices_;
  bool damaged_ = false;
  bool too_new_ = false;
  bool overflowed_ = false;
};

}  // namespace cudawhy
