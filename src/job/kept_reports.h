#pragma once

// What doors need of a report that was made earlier, or by another process.

#include <optional>
#include <string>

#include "diagnose/report.h"
#include "patterns/pattern_set.h"

namespace cudawhy {

// A report that a job's owner made of logs which only they may read. `job`, if given, replaces what
// it says of the job.
Report AsPrivate(Report report, const std::optional<JobFacts>& job);

// The report itself, or if it is private, only what others may be told.
Report ForOthers(const Report& report, const PatternSet& patterns);

// The host in its origin, if that is a machine and is where the fault struck. Release 0.1 also gave
// containers, and for a lost node the one that noticed.
std::string FaultyHostOf(const Report& report, const PatternSet& patterns);

}  // namespace cudawhy
