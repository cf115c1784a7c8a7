#pragma once

#include <optional>

#include "diagnose/facts.h"
#include "diagnose/incidents.h"
#include "diagnose/report.h"

namespace cudawhy {

// Adds the measures of how the loss and the gradient norm moved in the run of the first fault.
void AddSeries(const Incident& first, const Inputs& inputs, const PatternSet& patterns,
               Facts& facts);

// Of the same run, for a picture. Nothing with fewer than three readings.
std::optional<Losses> LastLosses(const Incident& first, const Inputs& inputs,
                                 const PatternSet& patterns);

}  // namespace cudawhy
