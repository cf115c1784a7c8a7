#include "diagnose/pulse.h"

#include <algorithm>

#include "diagnose/incidents.h"
#include "digest/steps.h"

namespace cudawhy {
namespace {

// A job may be stopped for this, so doubt counts against it. A plain traceback without a rank may
// be that of any helper which the job ran.
bool IsFatalFault(const Incident& incident) {
  if (!incident.Counts()) return false;
  if (incident.gravity == Gravity::kFatal || PoisonsContext(*incident.fault)) return true;
  return incident.gravity == Gravity::kUncaught &&
         (incident.rank != kNoRank || !IsPlainHostError(*incident.fault));
}

}  // namespace

Pulse PulseOf(const Digest& digest, const PatternSet& patterns) {
  const Inputs inputs(digest);
  Pulse pulse{.fatal_fault = std::ranges::any_of(FindIncidents(inputs, patterns), IsFatalFault)};
  for (const FileDigest* file : inputs.Files()) {
    const Run& run = file->run;
    // A bar that is stuck may still be redrawn, so lines count only where they have no counter.
    const StepCounters counters = ReadCounters(run.last_progress.text, patterns);
    const int64_t last_reading = run.readings.empty() ? 0 : run.readings.back().line;
    for (const int64_t number :
         {run.first_line, counters.epoch.value_or(0), counters.step.value_or(run.progress_lines),
          last_reading == run.last_progress.line ? 0 : last_reading}) {
      pulse.position += std::to_string(number) + " ";
    }
  }
  return pulse;
}

}  // namespace cudawhy
