#pragma once

#include <cstdint>
#include <vector>

#include "diagnose/report.h"
#include "digest/digest.h"
#include "patterns/pattern_set.h"

namespace cudawhy {

// Where the bad elements lie in a kernel's input. A place is an element's position, or where a
// thread looks at several elements, the first of them. All counts are lower bounds.
struct BadPlaces {
  Spread spread = Spread::kUnknown;
  int64_t count = 0;  // 0 if the flood cannot be decoded; the rest is then unset.
  int64_t runs = 0;
  int64_t first = 0;
  int64_t last = 0;
  int64_t typical_run = 0;  // The median length.
  int64_t index_width = 0;  // The elements that one index stands for, or 0 if that is not known.
  int64_t row_offset = 0;   // For kRowOffset: where in its row each run starts.
  int64_t row_length = 0;   // For the three spreads by rows.
  std::vector<PlaceRun> first_runs;
  bool cut = false;  // The flood shows that lines of it are missing.
};

// The event's own, or for a digest of release 0.1, what its map of threads shows.
Flood FloodOf(const AssertEvent& event);

// Takes any flood, also one from a damaged digest, in bounded time.
BadPlaces DecodeFlood(const Flood& flood, const Kernel& kernel);

// "FILE:LINE: KERNEL: CONDITION" and any message after it, however the runtime laid them out.
std::string PlainForm(const AssertEvent& event);

// The first kernel that matches, or null.
const Kernel* KernelOf(const AssertEvent& event, const PatternSet& patterns);

}  // namespace cudawhy
