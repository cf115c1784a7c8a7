#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "cli/analysis_options.h"
#include "cli/command.h"
#include "cli/output.h"
#include "digest/digest_json.h"
#include "fleet/fleet_jobs.h"
#include "job/read_inputs.h"

namespace cudawhy {
namespace {

// Under an srun of several nodes, each node's log may have the same path.
void NameLogsByNode(Digest& digest) {
  const char* node = std::getenv("SLURMD_NODENAME");
  const char* nodes = std::getenv("SLURM_STEP_NUM_NODES");
  if (node == nullptr || nodes == nullptr || ParseInteger(nodes).value_or(1) < 2) return;
  for (FileDigest& file : digest.files) {
    if (NodeOfLog(file.name).empty()) file.name = Printable(node) + ":" + file.name;
  }
}

class DigestCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    analysis_.Declare(flags);
    flags.Positional("FILE", inputs_, Flags::kOptional,
                     "Logs, folders or digests; standard input by default");
  }

  int Run() override {
    if (inputs_.empty()) {
      if (isatty(STDIN_FILENO) != 0) throw UserError("name a log to digest, or pipe one in");
      inputs_ = {"-"};
    }
    Job job(analysis_.Patterns(), analysis_.ForJob());
    ReadInputs(inputs_, job);
    Digest digest = std::move(job).TakeDigest();
    if (digest.files.empty()) throw UserError("that is a stored report, and needs no digest");
    NameLogsByNode(digest);
    const std::string text = WriteDigest(digest);
    // A write of one line to a pipe is atomic, so several writers can share the pipe.
    for (std::string_view rest = text; !rest.empty();) {
      const size_t line = rest.find('\n') + 1;
      if (!WriteOutput(STDOUT_FILENO, rest.substr(0, line))) break;
      rest.remove_prefix(line);
    }
    return 0;
  }

 private:
  AnalysisOptions analysis_;
  std::vector<std::string> inputs_;
};

const bool kDigestRegistered = RegisterCommand<DigestCommand>(
    {.name = "digest",
     .summary = "Write a small digest that stands in for a log",
     .description =
         "A digest holds the redacted facts of its logs. Give digests to cudawhy or to cudawhy "
         "fleet in place of the logs, and the verdict is the same.",
     .examples = {{"cudawhy digest job.log > job.digest", "Digest one log"},
                  {"srun --ntasks-per-node=1 cudawhy digest /tmp/job.log | cudawhy",
                   "Read each node's log where it lies"}}});

}  // namespace
}  // namespace cudawhy
