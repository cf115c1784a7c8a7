#pragma once

// All that matters of a job's logs: redacted facts, bounded in size, with no scores and no pattern
// ids. Every string is valid UTF-8 without control characters. Lines and columns count from 1.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/number_set.h"

namespace cudawhy {

constexpr int kNoRank = -1;
constexpr int kMostThreads = 1024;    // CUDA's limit for one block.
constexpr size_t kKeptReadings = 32;  // Of a run's latest lines with a loss or a gradient norm.

// A piece of the log. `line` is 0 when there is none.
struct Quote {
  int64_t line = 0;
  int64_t column = 1;
  std::string text;
  std::vector<std::string> before;  // The lines directly above, in order.
  std::vector<std::string> after;

  bool operator==(const Quote&) const = default;
};

// What followed an error's last printing. survival.cc judges from it whether the job went on.
struct Sequel {
  bool stepped = false;      // The step counter of its process moved.
  bool resumed = false;      // It did, and went on from where it had been before the error.
  bool job_resumed = false;  // The same, of all processes' steps together.
  bool finished = false;     // After some process's steps, a line said that training had finished.
  bool completed = false;    // Its own steps bear that line out: a run went to its end.
  bool superseded = false;   // Its process went on to die of something else.
  bool routine = false;      // The job had gone on after this error before.
  bool ended = false;   // Before any steps, something said that the job or a process had ended.
  bool exited = false;  // That was no kill from outside: it ended by itself.

  bool operator==(const Sequel&) const = default;
};

// Consecutive blocks in which the same threads failed. Only the x of each is kept.
struct Stripe {
  int64_t first_block = 0;
  int64_t last_block = 0;
  NumberSet threads;

  bool operator==(const Stripe&) const = default;
};

// The threads of one process that printed an assertion.
struct Flood {
  std::vector<Stripe> stripes;  // Ascending.
  bool overlaid = false;        // It mixes processes that the log does not label, and they differ.
  bool capped = false;          // A limit left out blocks, which may lie anywhere.
  bool shortened = false;       // A limit left out the blocks after these.

  bool operator==(const Flood&) const = default;
};

// All per-thread lines of one device assertion.
struct AssertEvent {
  std::string file;  // Base name. The location fields are empty or 0 where the log lacks them.
  int64_t line = 0;
  std::string kernel;
  std::string condition;
  int64_t count = 0;
  Quote first;
  int64_t last_line = 0;
  int first_rank = kNoRank;
  NumberSet ranks;
  std::string host;
  int64_t blocks = 0;                       // Distinct blocks.
  int64_t highest_block = -1;               // Largest block.x.
  NumberSet threads;                        // Every thread.x.
  std::map<int64_t, NumberSet> thread_map;  // PackBlock to thread.x, for the first blocks seen.
  Flood flood;
  Quote progress;  // The last progress line before it.
  int64_t progress_before = 0;
  Sequel sequel;

  bool operator==(const AssertEvent&) const = default;
};

struct Frame {
  std::string file;
  int64_t line = 0;
  std::string function;
  std::string code;
  int64_t log_line = 0;
  int64_t code_log_line = 0;

  bool operator==(const Frame&) const = default;
};

// One error with its traceback, however many times and ranks printed it.
struct ErrorEvent {
  Quote first;                // The error's line; for a traceback without one, its last frame's.
  std::string exception;      // From the exception's name on; empty for other errors.
  std::vector<Frame> frames;  // Outermost first.
  bool cut_off = false;       // A traceback that never reached its exception.
  bool headed = false;        // The frames came under a "Traceback" line.
  bool uncaught = false;      // It, or an exception chained to it, reached the top of its process.
  bool logged = false;        // Printed as a warning, or as ignored.
  int64_t count = 0;
  int64_t last_line = 0;
  int64_t progress_after = 0;  // Progress lines since it was last printed.
  int first_rank = kNoRank;
  NumberSet ranks;
  std::string host;
  Quote progress;  // The last progress line before it.
  int64_t progress_before = 0;
  Sequel sequel;

  bool operator==(const ErrorEvent&) const = default;
};

// "ValueError" of "ValueError: bad shape".
inline std::string_view ExceptionName(const ErrorEvent& error) {
  return std::string_view(error.exception).substr(0, error.exception.find(':'));
}

struct RankPlace {
  std::string host;
  int gpu = -1;

  bool operator==(const RankPlace&) const = default;
};

struct WatchField {
  std::string name;  // Such as "at.line".
  std::string value;

  bool operator==(const WatchField&) const = default;
};

// What the recorder or the probe printed of one launch.
struct WatchRecord {
  std::string id;
  int64_t line = 0;  // Its first.
  std::vector<WatchField> fields;

  bool operator==(const WatchRecord&) const = default;
};

// One start of the job within a file.
struct Run {
  int64_t first_line = 1;
  int64_t assertion_lines = 0;  // Exact, even when `asserts` is capped.
  std::vector<AssertEvent> asserts;
  std::vector<ErrorEvent> errors;  // In order of first appearance.
  std::vector<Quote> notes;        // Lines that a clue matched, in order.
  std::vector<Quote> readings;     // The first and the latest losses and gradient norms, in order.
  std::vector<WatchRecord> records;
  std::vector<std::string> notices;  // On what the recorder or the probe could not see.
  int64_t progress_lines = 0;
  Quote last_progress;
  bool has_sequels = false;  // False only as read from a digest of release 0.1.
  Quote finish;              // The last line that said that the job completed.
  int world_size = 0;
  std::map<int, RankPlace> places;
  std::vector<std::string> nodes;  // That a description of its pod names; the first two.

  bool operator==(const Run&) const = default;
};

struct EarlierRun {
  int64_t first_line = 0;
  int64_t last_line = 0;
  Quote failure;

  bool operator==(const EarlierRun&) const = default;
};

struct FileDigest {
  std::string name;
  int64_t bytes = 0;  // After decompression.
  int64_t lines = 0;
  bool blank = true;  // Nothing but white space.
  Run run;            // The last run.
  int64_t earlier_run_count = 0;
  std::vector<EarlierRun> earlier_runs;  // The latest few.
  std::vector<std::string> limits_hit;
  std::vector<std::string> warnings;

  bool operator==(const FileDigest&) const = default;
};

// Digests merge by concatenating `files`, whose order never matters.
struct Digest {
  std::string pattern_set;  // PatternSet::name of the set that chose the facts.
  std::vector<FileDigest> files;

  bool operator==(const Digest&) const = default;
};

}  // namespace cudawhy
