#include "job/kept_reports.h"

#include <algorithm>

#include "diagnose/advice/public_report.h"
#include "diagnose/node.h"

namespace cudawhy {

Report AsPrivate(Report report, const std::optional<JobFacts>& job) {
  report.is_private = true;
  if (job) report.job = job;
  return report;
}

Report ForOthers(const Report& report, const PatternSet& patterns) {
  return report.is_private ? WithoutLogText(report, patterns) : report;
}

std::string FaultyHostOf(const Report& report, const PatternSet& patterns) {
  std::string host = report.origin ? report.origin->host.value_or("") : "";
  if (IsContainer(host, patterns)) return "";
  const Fault* fault = FindById(patterns.faults, report.fault);
  if (fault == nullptr || !fault->relayed || report.job) return host;
  const auto names_it = [&](const StoryEvent& event) {
    if (event.evidence.place.source == Source::kJobState)
      return event.evidence.text.ends_with(" on " + host);
    Captures groups;
    return fault->line.Search(event.evidence.text, &groups) && groups["host"] == host;
  };
  return std::ranges::any_of(report.story, names_it) ? host : "";
}

}  // namespace cudawhy
