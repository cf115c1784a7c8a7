#pragma once

// What the log of a job that is still running shows of whether it is getting anywhere.

#include <string>

#include "digest/digest.h"
#include "patterns/pattern_set.h"

namespace cudawhy {

struct Pulse {
  bool fatal_fault = false;  // An error stands that a job does not normally outlive.
  std::string position;      // Opaque. It changes whenever the job logs a new step or loss.
};

Pulse PulseOf(const Digest& digest, const PatternSet& patterns);

}  // namespace cudawhy
