#pragma once

// What is known of a job from outside its log: from Slurm, or from `cudawhy run` as its parent.

#include <chrono>
#include <cstdint>
#include <string>

#include "diagnose/job_facts.h"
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

struct Stall {
  std::chrono::seconds limit{0};
  bool after_fault = false;  // The job still prints, but has made no progress since a fatal fault.
  bool stops_job = false;
};

struct JobState {
  JobStage stage = JobStage::kUnknown;
  StopReason stopped_by = StopReason::kNone;
  ProcessExit exit;
  ProcessExit worst_step;   // Of the steps that its script ran.
  Stall stall;              // Where that is what `stopped_by` says.
  bool recorded = false;    // It ran with the recorder loaded.
  bool log_unread = false;  // One of its logs could not be read.

  JobFacts facts;
  bool by_slurm = false;  // `facts.state` is Slurm's own word.
  int64_t requeues = 0;

  std::string failed_node;  // After a node failure, where it is known which.
  std::string only_node;    // Where all of it ran, whatever its log calls that host.
  std::string own_host;     // If set, `only_node` stands only for the host of this name.

  std::string last_line;  // Of the job's output, redacted. Job fills it in.
};

// The signal that killed the process or, by a shell's convention, its last command; else 0.
int FatalSignal(const ProcessExit& exit);

}  // namespace cudawhy
