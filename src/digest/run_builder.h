#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "digest/assert_table.h"
#include "digest/error_table.h"
#include "digest/reading_series.h"
#include "digest/watch_table.h"

namespace cudawhy {

// A line that is kept for a clue.
struct NoteKey {
  uint16_t clue = 0;
  bool latest = false;  // A later line replaces it.

  auto operator<=>(const NoteKey&) const = default;  // NOLINT(modernize-use-nullptr): misread.
};

// Gathers the facts of one run, and knows enough of its failure to tell where the next run starts.
class RunBuilder {
 public:
  RunBuilder(const PatternSet& patterns, int64_t first_line);

  void AddAssertion(const Record& record, const PlacedBlock& block);
  ErrorTable::Entry& AddError(const ErrorPrinting& printing, const PlacedBlock& block);
  ErrorTable::Entry* FindError(uint64_t key) { return errors_.Find(key); }
  void AddIdentity(const Record& record);
  void MarkUncaught(uint64_t key);
  void AddFinish(const Record& record, const PlacedBlock& block);
  void AddStrides(std::vector<Stride> strides) {
    stepped_ = true;
    started_since_error_ = false;
    sequels_.AddStrides(std::move(strides));
  }
  void NoteTasksAreNotRanks() { tasks_are_ranks_ = false; }

  // The place for a clue's line, or null if the one that it has is to stay.
  Excerpt* NoteFor(NoteKey key);

  Progress& Steps() { return progress_; }
  ReadingSeries& Readings() { return readings_; }
  WatchTable& Watched() { return watched_; }

  // A sign of a start that is not enough by itself: it may be a slow rank's, or a heading.
  void NoteStart() { started_since_error_ = failed_; }

  // Whether these steps are a new run's: their counter has fallen back since the failure, or they
  // begin anew after a sign of a start. A slow rank would have waited for the one that failed.
  [[nodiscard]] bool RestartedBy(const std::vector<Stride>& strides) const;

  // Whether a start line now would come from a new job, as opposed to a slow rank or a later stage.
  [[nodiscard]] bool Over(int starting_rank = kNoRank) const;

  // Whether this run is only the end of `earlier`: late echoes and the launcher's summary of it.
  [[nodiscard]] bool Continues(const RunBuilder& earlier) const;
  [[nodiscard]] bool Eventless() const;
  void Append(RunBuilder later);

  [[nodiscard]] int64_t FirstLine() const { return first_line_; }
  [[nodiscard]] const Excerpt* Failure() const;  // Its first sign; null if there is none.

  Run Build(const Redactor& redactor, std::vector<std::string>& limits_hit) const;

 private:
  [[nodiscard]] const Fault* FaultOf(const ErrorTable::Entry& entry) const;

  const PatternSet* patterns_;
  int64_t first_line_;
  AssertTable asserts_;
  ErrorTable errors_;
  SequelTracker sequels_;
  std::map<NoteKey, Excerpt> notes_;
  Progress progress_;
  ReadingSeries readings_;
  WatchTable watched_;
  Excerpt finish_;
  int world_size_ = 0;
  std::map<int, RankPlace> places_;
  std::vector<std::string> nodes_;
  bool places_dropped_ = false;
  std::string lone_host_;
  bool tasks_are_ranks_ = true;
  bool stepped_ = false;  // In training or in evaluation.

  // run_builder.cc explains these four.
  bool erred_ = false;
  bool failed_ = false;
  bool ended_ = false;
  bool summarised_ = false;

  NumberSet erring_ranks_;
  bool started_since_error_ = false;

  int64_t wrapper_line_ = 0;  // Of the latest error, if that was an uncaught wrapper.
};

}  // namespace cudawhy
