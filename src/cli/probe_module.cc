#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"
#include "probe/probe.h"

namespace cudawhy {
namespace {

class ProbeModuleCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Positional("FILE", file_, Flags::kOptional, "Where to write it; stdout by default");
  }

  int Run() override {
    if (file_.empty() || file_ == "-") {
      WriteOutput(STDOUT_FILENO, ProbeModuleSource());
    } else {
      WriteFile(file_, ProbeModuleSource());
    }
    return 0;
  }

 private:
  std::string file_;
};

const bool kProbeModuleRegistered = RegisterCommand<ProbeModuleCommand>(
    {.name = "probe-module",
     .summary = "Write out the probe's Python module, for notebooks",
     .description = "After `import cudawhy_probe`, PyTorch stops at the first argument that would "
                    "fail a device assert, and the cell explains it. For a "
                    "script, `cudawhy run --probe` does this with no edit.",
     .examples = {{"cudawhy probe-module > cudawhy_probe.py", "Put it beside a notebook"}}});

}  // namespace
}  // namespace cudawhy
