#pragma once

#include <string>
#include <vector>

#include "diagnose/evidence.h"
#include "diagnose/job_state.h"
#include "digest/digest.h"

namespace cudawhy {

// The end of a job that is known to have failed. A report lists it among the inputs, as a file of
// one line, so that it is cited like any other evidence.
struct JobEnd {
  JobState state;
  FileDigest listed;     // Its one error, and its one note, put `state` in words.
  std::string how;       // The same in a few words, for a headline: "exit status 3".
  std::string log_size;  // "1,204 lines"; empty unless the whole log was read.
};

// Everything that a diagnosis reads. It points into its arguments.
class Inputs {
 public:
  explicit Inputs(const Digest& digest, const JobState* state = nullptr,
                  const JobEnd* end = nullptr);

  // In an order that never depends on that of the digest's files.
  [[nodiscard]] const std::vector<const FileDigest*>& Files() const { return files_; }

  [[nodiscard]] const JobState* State() const { return state_; }  // May be null.

  // Null unless `file` is the one that stands for the job's end.
  [[nodiscard]] const JobEnd* EndIn(const FileDigest& file) const {
    return end_ != nullptr && &file == &end_->listed ? end_ : nullptr;
  }

  [[nodiscard]] Place PlaceOf(const FileDigest& file, int64_t line, int64_t column = 1) const;

  // Of a long line, the part around byte `focus` is shown.
  [[nodiscard]] Evidence Cite(const FileDigest& file, const Quote& quote, size_t focus = 0) const;

 private:
  std::vector<const FileDigest*> files_;
  const JobState* state_;
  const JobEnd* end_;
};

}  // namespace cudawhy
