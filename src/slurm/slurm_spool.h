#pragma once

// Slurm runs jobcomp scripts one at a time and without a time limit, so ours only queues the job.
// One detached worker does the rest, and exits when nothing waits; there is no daemon to look
// after. What a killed worker left is taken up by the next, which the end of any job starts.
//
//     queue/  --explain-->  reports/
//                 `--filters-->  cooling/  -->  outbox/  -->  the targets
//     worker.log says what went wrong.
//
// The queue always comes first: a job that was requeued soon writes over its log.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "slurm/as_owner.h"
#include "slurm/slurm_forms.h"

namespace cudawhy {

// Whether the job that a jobcomp script is told of may have failed in a way that is news to anyone.
// Throws UserError if the variables describe no job.
bool DeservesReport(const SlurmVariables& variables);

// Whether a spool holds jobs or posts that wait. It need not exist.
bool HasWork(const std::filesystem::path& folder);

struct WorkerTools {
  std::function<HookExplainer()> make_explainer;  // Both are called in child processes.
  std::function<const PatternSet&()> patterns;
  std::vector<std::string> webhooks;  // Besides the standing targets.
};

class SlurmSpool {
 public:
  // Creates the folders, for our user alone. Throws UserError.
  explicit SlurmSpool(const std::filesystem::path& folder);

  // Keeps the variables of a jobcomp script. Throws UserError.
  void Enqueue(const SlurmVariables& variables) const;

  // Returns at once. The worker leaves at once too if another is running.
  void StartWorker(const WorkerTools& tools) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace cudawhy
