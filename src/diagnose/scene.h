#pragma once

#include <optional>
#include <vector>

#include "diagnose/facts.h"
#include "diagnose/incidents.h"
#include "diagnose/inputs.h"
#include "diagnose/report.h"
#include "diagnose/traceback.h"

namespace cudawhy {

// Why the job may have gone on after its first fault, although nothing shows that it did.
enum class Doubt : uint8_t { kNone, kStepsFollow, kCaught, kLogGoesOn };

// What happened, before asking why: the first fault, and all that clues may ask about it. It points
// into the inputs and the patterns, and into itself, so it may be moved but not copied.
struct Scene {
  [[nodiscard]] Evidence Cite(const Incident& incident) const;

  const Inputs* inputs = nullptr;
  std::vector<Incident> incidents;
  const Incident* first = nullptr;     // Null if the job did not fail; the rest is then unset.
  const Incident* reporter = nullptr;  // See ReportingError.
  const Incident* traced = nullptr;    // See TracebackOf.
  const Fault* launched = nullptr;     // See FaultLaunchedBy and FaultLentBy.
  std::optional<TracebackReading> traceback;  // Of `traced`.
  Doubt doubt = Doubt::kNone;
  Ranks ranks;
  std::optional<Origin> origin;
  When when;
  Spread spread = Spread::kUnknown;  // Of the first fault's bad elements.
  std::optional<BadPositions> bad_positions;
  std::optional<Losses> losses;
  Facts facts;  // The first fault's groups, and every Measure that the log gives.
};

Scene SetScene(const Inputs& inputs, const PatternSet& patterns);

}  // namespace cudawhy
