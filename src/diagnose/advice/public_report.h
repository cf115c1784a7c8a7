#pragma once

#include "diagnose/report.h"
#include "patterns/pattern_set.h"

namespace cudawhy {

// What others may be told of a private report. Every word of it comes from the patterns or from the
// job's facts, and none from the log or the project: it is built up, and not blacked out.
Report WithoutLogText(const Report& report, const PatternSet& patterns);

}  // namespace cudawhy
