#pragma once

#include <optional>

#include "diagnose/facts.h"
#include "diagnose/incidents.h"
#include "diagnose/report.h"

namespace cudawhy {

// Adds the measures of how the loss and the gradient norm moved in the run of the first fault.
// Returns the last losses, for a picture, if there are three or more.
std::optional<Losses> AddSeries(const Incident& first, const Inputs& inputs,
                                const PatternSet& patterns, Facts& facts);

}  // namespace cudawhy
