// An error line goes to the first fault whose expression matches it. An assertion goes to the fault
// that fits it best, since kernels share conditions and pastes lose fields. For example,
//
//   Loss.cu:245: nll_loss_forward: ... Assertion `t >= 0 && t < n_classes` failed.
//
// goes to a fault that lists this condition and this file rather than to one that lists only the
// condition, and never to one that lists the condition with another file. Had the paste lost
// "Loss.cu", that other file would be no obstacle, only a guess.

#include "diagnose/fault_matching.h"

#include <algorithm>
#include <compare>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "patterns/mention.h"

namespace cudawhy {
namespace {

// A group is quoted inside a sentence, and `.*` could catch a whole line.
constexpr size_t kLongestGroup = 200;

// How well a fault fits an assertion. Earlier members weigh more, and greater is better.
struct AssertionFit {
  int fields_agreed = 0;        // Of the condition, the file and the kernel.
  bool by_place_alone = false;  // It lists no condition: a file or a kernel says more than one.
  size_t condition_length = 0;
  int fields_not_guessed = 0;  // Minus one for each that the fault lists and the log lacks.

  auto operator<=>(const AssertionFit&) const = default;  // NOLINT(modernize-use-nullptr): misread.
};

// The fields of an assertion, squeezed as those of a fault are.
struct SqueezedAssertion {
  std::string condition;
  std::string file;
  std::string kernel;
};

// The length of the longest of `parts` in `text`, if it holds any. An empty part asks for an empty
// text.
std::optional<size_t> LongestHeld(const std::vector<std::string>& parts, const std::string& text) {
  std::optional<size_t> longest;
  for (const std::string& part : parts) {
    if (part.empty() ? text.empty() : Contains(text, part))
      longest = std::max(longest.value_or(0), part.size());
  }
  return longest;
}

// Nothing if a field contradicts the fault.
std::optional<AssertionFit> FitOf(const Fault& fault, const SqueezedAssertion& assertion) {
  const std::optional<size_t> condition = LongestHeld(fault.conditions, assertion.condition);
  if (!condition && !fault.conditions.empty()) return std::nullopt;
  AssertionFit fit{.fields_agreed = condition ? 1 : 0,
                   .by_place_alone = !condition,
                   .condition_length = condition.value_or(0)};
  for (const auto& [parts, text] :
       {std::pair(&fault.files, &assertion.file), {&fault.kernels, &assertion.kernel}}) {
    if (parts->empty()) continue;
    if (text->empty()) {
      --fit.fields_not_guessed;
    } else if (LongestHeld(*parts, *text)) {
      ++fit.fields_agreed;
    } else {
      return std::nullopt;
    }
  }
  return fit;
}

bool LineMatches(const Fault& fault, const std::string& text, const std::string& folded,
                 const PatternSet& patterns, Values& groups) {
  Captures captures;
  if (fault.line.Empty() || !fault.line.MayMatch(folded) ||
      !FaultMatchesLine(fault, text, patterns, &captures)) {
    return false;
  }
  groups = ValuesOf(captures);
  return true;
}

bool StateMatches(const StateCondition& wanted, const JobState& state) {
  const auto admits = [](const std::vector<int>& choices, int number) {
    return choices.empty() || std::ranges::count(choices, number) > 0;
  };
  const int signal = FatalSignal(state.exit);
  return (wanted.stopped_by == StopReason::kNone || wanted.stopped_by == state.stopped_by) &&
         (!wanted.any_signal || signal != 0) && admits(wanted.signals, signal) &&
         admits(wanted.exit_statuses, state.exit.signal == 0 ? state.exit.status : -1);
}

}  // namespace

const Fault& FallbackFault(Fallback which, const PatternSet& patterns) {
  const auto fault = std::ranges::find(patterns.faults, which, &Fault::fallback);
  if (fault != patterns.faults.end()) return *fault;
  throw UserError("no fault has `fallback = \"" + std::string(NameOf(which)) + "\"`");
}

const Fault& MatchAssertion(const AssertEvent& event, const PatternSet& patterns) {
  SqueezedAssertion assertion{Squeeze(event.condition), Squeeze(event.file), Squeeze(event.kernel)};
  // ROCm builds compile the same kernels from files that are renamed X.hip.
  if (std::string& file = assertion.file; file.ends_with(".hip"))
    file.replace(file.size() - 3, 3, "cu");
  const Fault* best = &FallbackFault(Fallback::kAssertion, patterns);
  AssertionFit best_fit;
  for (const Fault& fault : patterns.faults) {
    const std::optional<AssertionFit> fit = FitOf(fault, assertion);
    if (!fit || fit->fields_agreed == 0 || *fit <= best_fit) continue;
    best = &fault;
    best_fit = *fit;
  }
  return *best;
}

const Fault* MatchLine(const std::string& text, const PatternSet& patterns, Values& groups) {
  const std::string folded = Folded(text);
  for (const Fault& fault : patterns.faults) {
    if (LineMatches(fault, text, folded, patterns, groups)) return &fault;
  }
  return nullptr;
}

const Fault* MatchEnd(const JobEnd& end, const PatternSet& patterns, Values& groups) {
  const std::string& quoted = end.listed.run.errors.front().first.text;
  const std::string folded = Folded(quoted);
  for (const Fault& fault : patterns.faults) {
    // A site's file may have no `state`, and describe an end by the line that reports quote.
    if (!fault.state.given && LineMatches(fault, quoted, folded, patterns, groups)) return &fault;
    if (!fault.state.given || !StateMatches(fault.state, end.state)) continue;
    groups.emplace("how", end.how);
    if (!end.log_size.empty()) groups.emplace("log_size", end.log_size);
    if (!end.state.failed_node.empty()) groups.emplace("host", Printable(end.state.failed_node));
    return &fault;
  }
  return nullptr;
}

Values ValuesOf(const Captures& captures) {
  Values values;
  for (const auto& [name, text] : captures) {
    // A group may start or end in the middle of a character, since expressions match bytes.
    if (!name.empty()) values.emplace(name, Abbreviate(Printable(text), kLongestGroup));
  }
  return values;
}

}  // namespace cudawhy
