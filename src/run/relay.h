#pragma once

#include <functional>

#include "run/analysis_process.h"
#include "run/job_launch.h"

namespace cudawhy {

struct RelayResult {
  int wait_status = 0;
  bool retry_is_useless = false;
  bool stopped = false;  // At the analysis's request.
};

// Runs the job to its end, passing its output through and our signals on, while `analyze` reads a
// copy of the output in another process. Says on stderr what went wrong on our side. If the relay
// cannot be set up, this process becomes the job and the call does not return. With `may_stop`,
// it adopts the job's orphans, so that a stop reaches them too.
//
// Call it once, from the only thread, and leave through ExitLike: a thread may be left behind.
RelayResult RelayJob(JobLaunch launch, bool may_stop,
                     const std::function<void(const RelayLink&)>& analyze);

}  // namespace cudawhy
