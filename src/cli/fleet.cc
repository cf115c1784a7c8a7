#include "fleet/fleet.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "cli/analysis_options.h"
#include "cli/command.h"
#include "cli/output.h"
#include "fleet/fleet_formats.h"
#include "notify/notify.h"

namespace cudawhy {
namespace {

class FleetCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("--format", "FORMAT", format_, {"text", "json", "markdown", "prometheus"},
                 "text (default), json, markdown or prometheus");
    flags.Duration("--since", period_, "Only jobs that ended within that time, such as 12h or 7d");
    flags.Option("--webhook", "URL", webhooks_, "Also send the summary to URL");
    flags.Option("--job-key", "REGEX", job_key_,
                 "Files are one job when this matches the same text in their paths");
    analysis_.Declare(flags);
    flags.Positional("DIR", roots_, Flags::kRequired,
                     "Folders or files of logs, digests and stored reports");
  }

  int Run() override {
    const Fleet fleet = SurveyFleet(
        roots_, analysis_.Patterns(),
        {.job = analysis_.ForJob(),
         .job_key = JobKey(),
         .period = period_,
         .on_skip = [](const std::string& problem) { spdlog::warn("skipped: {}", problem); }});
    // A period in which nothing failed is good news, even if the folder is still empty.
    const bool quiet = period_.count() > 0 && (fleet.older_jobs > 0 || fleet.skipped_count == 0);
    if (fleet.jobs == 0 && !quiet)
      throw UserError("found no log, digest or stored report that could be read");
    // One destination's trouble must not keep the summary from the others.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    const bool written = Attempt([&] { WriteOutput(STDOUT_FILENO, Shown(fleet)); });
    const NotifySettings settings = NamedTargets(webhooks_);
    for (const std::string& problem : settings.problems) PrintError(problem);
    if (!settings.targets.empty()) DeliverOrComplain(settings, FleetNotice(fleet));
    return written ? 0 : kExitBadUsage;
  }

 private:
  [[nodiscard]] std::string Shown(const Fleet& fleet) const {
    if (format_ == "json") return FleetJson(fleet);
    if (format_ == "markdown") return FleetMarkdown(fleet);
    if (format_ == "prometheus") return FleetPrometheus(fleet);
    return FleetText(fleet, RenderOptionsFor(STDOUT_FILENO).width);
  }

  [[nodiscard]] Regex JobKey() const {
    try {
      return job_key_.empty() ? Regex() : Regex::Checked(job_key_);
    } catch (const UserError& error) {
      throw UserError(std::string("--job-key: ") + error.what());
    }
  }

  std::string format_ = "text";
  std::chrono::seconds period_{0};
  std::vector<std::string> webhooks_;
  std::string job_key_;
  AnalysisOptions analysis_;
  std::vector<std::string> roots_;
};

const bool kFleetRegistered = RegisterCommand<FleetCommand>(
    {.name = "fleet",
     .summary = "Summarise what many jobs died of",
     .description =
         "Counts the commonest causes, groups the jobs by fingerprint, and names suspect nodes. "
         "Stored reports add the GPU-hours lost, by cause and by user. Each file is a job, except "
         "that files whose paths differ only in "
         "their extension, or in a rank, node or worker number, are one.",
     .examples = {{"cudawhy fleet /archive/logs", "Summarise an archive"},
                  {"cudawhy fleet --since 7d /var/spool/cudawhy/reports", "The week at a glance"},
                  {"cudawhy fleet --job-key 'runs/[^/]+' runs", "Take each folder as one job"}}});

}  // namespace
}  // namespace cudawhy
