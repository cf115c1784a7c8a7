#include "notify/notice.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "render/render.h"

namespace cudawhy {
namespace {

// Slurm may not know of a cluster's GPUs, so the failure must not be a GPU's either.
bool UsedNoGpu(const Report& report) {
  return report.job && report.job->gpus == 0 &&
         (report.failure == FailureKind::kHostError || report.failure == FailureKind::kKilled);
}

// Equal labels make one alert, so a retry or a second node of the same job adds nothing.
std::map<std::string, std::string> LabelsOf(const Report& report) {
  const JobFacts job = report.job.value_or(JobFacts());
  return {{"alertname", UsedNoGpu(report) ? "JobFailed" : "GpuJobFailed"},
          {"severity", "warning"},
          {"failure", std::string(NameOf(report.failure))},
          {"owner", std::string(NameOf(report.owner))},
          {"fingerprint", report.fingerprint},
          {"cause", report.causes.empty() ? "" : report.causes.front().id},
          {"host", report.origin ? report.origin->host.value_or("") : ""},
          {"job_id", job.id},
          {"job_name", job.name},
          {"user", job.user},
          {"account", job.account},
          {"partition", job.partition},
          {"nodes", job.nodes},
          {"gpus", job.gpus ? std::to_string(*job.gpus) : ""},
          {"state", job.state}};
}

std::string ListRepeats(const Repeats& repeats) {
  std::string list;
  for (const std::string& job : repeats.jobs) list += (list.empty() ? "" : ", ") + Printable(job);
  const int64_t unnamed = repeats.count - std::ssize(repeats.jobs);
  return "Not posted one by one: " + list +
         (unnamed > 0 ? " and " + WithThousands(unnamed) + " more" : "") +
         ". What follows is on the last of them.";
}

}  // namespace

Notice NoticeOf(const Report& report, const Repeats& repeats) {
  Notice notice{.message = ComposeMessage(report), .labels = LabelsOf(report)};
  Message& message = notice.message;
  nlohmann::json json = nlohmann::json::parse(Render(report, Format::kJson));
  if (!report.job) json["job"] = {{"id", nullptr}, {"name", nullptr}};
  std::string lead;
  if (repeats.count > 0) {
    const std::string user = report.job ? report.job->user : "";
    message.title = Counted(repeats.count, "more job") + (user.empty() ? "" : " of " + user) +
                    " failed in the same way";
    message.paragraphs.insert(message.paragraphs.begin(), {.text = ListRepeats(repeats)});
    lead = " " + ListRepeats(repeats);
    json["repeats"] = {{"count", repeats.count}, {"jobs", repeats.jobs}};
    notice.labels["repeats"] = std::to_string(repeats.count);
  }
  notice.text = message.title + "." + lead + "\n\n" + Render(report, Format::kText);
  notice.json = json.dump();
  return notice;
}

}  // namespace cudawhy
