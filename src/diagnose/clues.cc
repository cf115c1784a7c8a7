// Clues fire one after another, and each can use what those before it found. Say that clue A reads
// `bound` from "num_classes: 10", and that clue B needs A, reads `value` from "max label 12" and
// requires "value >= bound". B starts with A's groups and evidence, adds its own, and fires if the
// comparison holds. Both numbers are then facts, each with its line, for later clues and advice.

#include "diagnose/clues.h"

#include <algorithm>
#include <cmath>

#include "diagnose/clue_matcher.h"

namespace cudawhy {
namespace {

bool AppliesTo(const std::vector<std::string>& faults, const Scene& scene) {
  return faults.empty() || std::ranges::any_of(faults, [&](const std::string& selector) {
           return Selects(selector, *scene.first->fault) ||
                  (scene.launched != nullptr && Selects(selector, *scene.launched));
         });
}

// A comparison is only as good as its numbers, so it cites the line of each. A clue that matched no
// line itself takes the last of them for its own.
void CiteComparedFacts(const FiredClues& all, FiredClue& fired) {
  for (const std::string& comparison : fired.clue->require) {
    for (const std::string& name : NamesIn(comparison)) {
      const Fact* fact = all.FactNamed(name, &fired);
      if (fact == nullptr || fact->evidence.text.empty()) continue;
      const auto same_line = [&](const Evidence& it) {
        return it.place.line == fact->evidence.place.line &&
               it.place.file == fact->evidence.place.file;
      };
      if (!same_line(fired.evidence) && std::ranges::none_of(fired.compared, same_line))
        fired.compared.push_back(fact->evidence);
    }
  }
  if (fired.evidence.place.line != 0 || fired.compared.empty()) return;
  std::ranges::stable_sort(fired.compared, {}, [](const Evidence& it) { return it.place.line; });
  fired.evidence = std::move(fired.compared.back());
  fired.compared.pop_back();
}

// The last of the facts' lines is the clue's own, and the others go before it.
void CiteNamedFacts(const FiredClues& all, FiredClue& fired) {
  for (const std::string& name : fired.clue->cite) {
    const Fact* fact = all.FactNamed(name, &fired);
    if (fact == nullptr || (fact->evidence.place.file.empty() && fact->evidence.place.cell == 0))
      continue;
    const auto same = [&](const Evidence& it) {
      return it.text == fact->evidence.text && it.place.line == fact->evidence.place.line;
    };
    if (std::ranges::none_of(fired.compared, same)) fired.compared.push_back(fact->evidence);
  }
  if (fired.compared.empty()) return;
  fired.evidence = std::move(fired.compared.back());
  fired.compared.pop_back();
}

void Weigh(const Scene& scene, const FiredClues& all, const PatternSet& patterns,
           FiredClue& fired) {
  fired.weak = fired.clue->weak || !all.Allow({}, fired.clue->weak_with);
  const WeightRow* feature = FindById(patterns.features, fired.clue->feature);
  if (feature != nullptr && !AppliesTo(feature->faults, scene)) return;
  fired.weights = WeightsOf(*fired.clue, patterns);
  if (!fired.weak) return;
  for (auto& [cause, ratio] : fired.weights) ratio = std::sqrt(ratio);
}

}  // namespace

const Fact* FiredClues::FactNamed(std::string_view name, const FiredClue* clue) const {
  if (clue != nullptr) {
    if (const auto own = clue->own.find(name); own != clue->own.end()) return &own->second;
  }
  return facts.Find(name);
}

Lookup FiredClues::Scope(const FiredClue* clue) const {
  return [this, clue](std::string_view name) -> const Value* {
    const Fact* fact = FactNamed(name, clue);
    return fact != nullptr ? &fact->value : nullptr;
  };
}

const FiredClue* FiredClues::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(clues, [&](const FiredClue& it) {
    return it.clue->id == name || (it.clue->feature == name && !it.weak);
  });
  return found != clues.end() ? &*found : nullptr;
}

bool FiredClues::Allow(const std::vector<std::string>& needs,
                       const std::vector<std::string>& unless) const {
  const auto has_fired = [&](const std::string& name) { return Find(name) != nullptr; };
  return std::ranges::all_of(needs, has_fired) && std::ranges::none_of(unless, has_fired);
}

FiredClues FireClues(const Scene& scene, const PatternSet& patterns, ClueScope scope) {
  const ClueMatcher matcher(scene, patterns);
  FiredClues result{.facts = scene.facts};
  for (const Clue& clue : patterns.clues) {
    if ((scope == ClueScope::kOwnFaults && !AppliesTo(clue.faults, scene)) ||
        (clue.spread != Spread::kUnknown && clue.spread != scene.spread) ||
        !result.Allow(clue.needs, clue.unless)) {
      continue;
    }
    FiredClue fired{&clue};
    for (const std::string& name : clue.needs) {
      const FiredClue& needed = *result.Find(name);
      for (const auto& [group, fact] : needed.own) fired.own.insert_or_assign(group, fact);
      if (fired.evidence.place.line == 0) fired.evidence = needed.evidence;
    }
    if (!matcher.Matches(fired)) continue;
    for (const auto& [name, number] : clue.facts)
      fired.own.insert_or_assign(name, Fact{name, Value(number), Finder::kClue, fired.evidence});
    const Lookup names = result.Scope(&fired);
    const auto holds = [&](const std::string& comparison) { return Holds(comparison, names); };
    if (!std::ranges::all_of(clue.require, holds)) continue;

    (clue.cite.empty() ? CiteComparedFacts : CiteNamedFacts)(result, fired);
    fired.evidence.why = FillIn(clue.why, names).value_or("");
    Weigh(scene, result, patterns, fired);
    for (const auto& [name, fact] : fired.own) result.facts.Add(fact);
    result.clues.push_back(std::move(fired));
  }
  return result;
}

}  // namespace cudawhy
