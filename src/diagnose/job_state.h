#pragma once

// What is known of a job from outside its log: from Slurm, or from `cudawhy run` as its parent.

#include <cstdint>
#include <string>

#include "patterns/vocabulary.h"

namespace cudawhy {

struct ProcessExit {
  int status = 0;
  int signal = 0;  // The signal that killed it, if any.

  bool operator==(const ProcessExit&) const = default;
};

enum class JobStage : uint8_t {
  kUnknown,       // There is only the log.
  kUnfinished,    // It is waiting or running.
  kCompleted,     // This outranks any error in the log.
  kFailed,        // The report has a failure even if the log shows none.
  kNoTaskFailed,  // It is a whole array, of which no task has failed.
};

struct JobState {
  JobStage stage = JobStage::kUnknown;
  StopReason stopped_by = StopReason::kNone;
  ProcessExit exit;
  ProcessExit worst_step;   // Of the steps that its script ran.
  bool recorded = false;    // It ran with the recorder loaded.
  std::string failed_node;  // After a node failure, where it is known which.

  // Slurm's own words, which are only ever quoted. They are empty outside Slurm.
  std::string slurm_id;     // "48213_7"
  std::string slurm_state;  // "TIMEOUT"
  std::string slurm_nodes;  // "gpu[1-2]"

  std::string last_line;  // Of the job's output, redacted. Job fills it in.
};

// The signal that killed the process or, by a shell's convention, its last command; else 0.
int FatalSignal(const ProcessExit& exit);

}  // namespace cudawhy
