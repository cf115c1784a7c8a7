#include "patterns/pattern_set.h"

#include <algorithm>

namespace cudawhy {

LogWords GatherWords(const std::vector<Marker>& markers) {
  LogWords words;
  for (const Marker& marker : markers) {
    for (const std::string& word : marker.words) words.Add(marker.use, word);
  }
  return words;
}

Weights WeightsOf(const Clue& clue, const PatternSet& patterns) {
  if (!clue.feature.empty()) return FindById(patterns.features, clue.feature)->weights;
  Weights weights = clue.weights;
  for (const auto& [cause, grade] : clue.grades) weights.emplace(cause, patterns.grades.at(grade));
  return weights;
}

double RatioFor(const Weights& weights, const std::string& cause) {
  if (const auto own = weights.find(cause); own != weights.end()) return own->second;
  double ratio = 1;
  // In the map's order a longer prefix comes after a shorter one.
  for (const auto& [key, weight] : weights) {
    if (key.ends_with('*') && cause.starts_with(std::string_view(key).substr(0, key.size() - 1))) {
      ratio = weight;
    }
  }
  return ratio;
}

bool PoisonsContext(const Fault& fault) {
  return fault.role == Role::kPrimary && !fault.synchronous &&
         (fault.kind == FailureKind::kDeviceAssert || fault.kind == FailureKind::kIllegalAccess ||
          fault.kind == FailureKind::kHardware);
}

bool IsPlainHostError(const Fault& fault) {
  return fault.kind == FailureKind::kHostError && fault.role != Role::kDisguise && !fault.unnamed &&
         fault.launched_by.Empty();
}

bool IsKillFromOutside(const Fault& fault) {
  return fault.role == Role::kEnding && fault.kind == FailureKind::kKilled;
}

bool Selects(std::string_view selector, const Fault& fault) {
  return selector == fault.id ||
         (fault.kind != FailureKind::kNone && selector == NameOf(fault.kind)) ||
         std::find(fault.tags.begin(), fault.tags.end(), selector) != fault.tags.end();
}

}  // namespace cudawhy
