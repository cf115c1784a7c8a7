#pragma once

// The filename patterns of sbatch and srun, such as "logs/%x-%j-rank%t.log".

#include <string>
#include <string_view>
#include <vector>

#include "slurm/slurm_job.h"

namespace cudawhy {

// The absolute path that sbatch's pattern gave for `job`, with `host` for %N.
std::string ExpandLogPattern(std::string_view pattern, const SlurmJob& job, std::string_view host);

// The file that sbatch's pattern gave. It need not exist.
std::string ResolveScriptPattern(const std::string& pattern, const SlurmJob& job);

// The files that srun's pattern may have given, for any step, task and node. They exist.
std::vector<std::string> MatchStepPattern(std::string_view pattern, const SlurmJob& job);

// Whether `number` stands in `name` as a job's id would: whole, and not as in "rank3" or "v2".
bool HoldsJobNumber(std::string_view name, std::string_view number);

}  // namespace cudawhy
