#pragma once

// What clues compare and advice quotes: named, typed values that know where they came from. Whoever
// reads a fact needs only its name, so a new source of facts changes no reader.

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/enum_names.h"
#include "base/value.h"
#include "diagnose/evidence.h"

namespace cudawhy {

// What found a fact. Where several found one of the same name, the earlier in this list counts.
enum class Finder : uint8_t {
  kFault,    // A group of the first fault's expression: the failure's own words.
  kScene,    // A Measure.
  kProject,  // The project reader. Their names have a dot, or are "op".
  kRecord,   // The recorder or the probe. Their names start with "record.".
  kClue,     // A group of a clue's expression. Of two clues, the one that fired first counts.
};

// The facts that need no pattern. docs/patterns.md says what each means.
enum class Measure : uint8_t {
  kStep,
  kEpoch,
  kTotal,
  kSilentSeconds,
  kPaceSeconds,
  kFrames,
  kTrusted,
  kFailedRanks,
  kWaitingRanks,
  kSilentRanks,
  kWorldSize,
  kEvents,
  kAssertionLines,
  kSiteLine,
  kBlocks,
  kHighestBlock,
  kThreads,
  kFirstThread,
  kLastThread,
  kBadPlaces,
  kBadRuns,
  kFirstBad,
  kLastBad,
  kTypicalRun,
  kIndexWidth,
  kRowOffset,
  kFloodCut,
  kHealthySteps,
  kProgressLines,
  kLinesBefore,
  kLosses,
  kLossFirst,
  kLossLevel,
  kLossPeak,
  kLossNotFinite,
  kGradients,
  kGradientFirst,
  kGradientLevel,
  kGradientPeak,
  kGradientNotFinite,
};
constexpr auto NamesOf(Measure) {
  return Names("step", "epoch", "total", "silent_seconds", "pace_seconds", "frames", "trusted",
               "failed_ranks", "waiting_ranks", "silent_ranks", "world_size", "events",
               "assertion_lines", "site_line", "blocks", "highest_block", "threads", "first_thread",
               "last_thread", "bad_places", "bad_runs", "first_bad", "last_bad", "typical_run",
               "index_width", "row_offset", "flood_cut", "healthy_steps", "progress_lines",
               "lines_before", "losses", "loss_first", "loss_level", "loss_peak", "loss_not_finite",
               "gradients", "gradient_first", "gradient_level", "gradient_peak",
               "gradient_not_finite");
}

struct Fact {
  std::string name;
  Value value;
  Finder finder;
  Evidence evidence;
  std::optional<size_t> spelt_at;  // Where the evidence's text has the value as a plain number.
};

// No fact replaces another: two lines that disagree are both kept, each with its place.
class Facts {
 public:
  void Add(Fact fact) { facts_.push_back(std::move(fact)); }
  void Add(Measure measure, int64_t number, Evidence evidence);

  // The one that counts (see Finder), or null. Add leaves the pointer valid.
  [[nodiscard]] const Fact* Find(std::string_view name) const;

  [[nodiscard]] const std::deque<Fact>& All() const { return facts_; }

 private:
  std::deque<Fact> facts_;
};

}  // namespace cudawhy
