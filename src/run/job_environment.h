#pragma once

// What a job's own environment tells of it: Slurm's variables, or those of a pod.

#include "diagnose/job_state.h"

namespace cudawhy {

// Its facts and its node. Outside Slurm the facts are empty, and a pod still has its node.
JobState StateFromEnvironment();

// The same for a job that we started, outside Slurm too. `elapsed` is the time since then.
JobState StateOfOwnJob(std::string_view program, std::chrono::seconds elapsed);

}  // namespace cudawhy
