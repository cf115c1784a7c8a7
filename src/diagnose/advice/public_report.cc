#include "diagnose/advice/public_report.h"

#include "base/host_list.h"
#include "diagnose/advice/advice.h"

namespace cudawhy {
namespace {

// Empty for a text that has a blank to be filled from the log.
std::string Fixed(std::string_view text) {
  return FillIn(text, [](std::string_view) -> const Value* { return nullptr; }).value_or("");
}

RankedCause GeneralCause(const RankedCause& ranked, const Cause& known) {
  RankedCause cause{.id = known.id,
                    .probability = ranked.probability,
                    .likelihood = ranked.likelihood,
                    .proven = ranked.proven,
                    .title = Fixed(known.title),
                    .explanation = known.explanation,
                    .check = Fixed(known.check),
                    .owner = known.owner,
                    .sources = known.sources,
                    .prior = ranked.prior};
  if (cause.title.empty()) cause.title = known.id;
  for (const std::string& fix : known.fixes) {
    if (std::string text = Fixed(fix); !text.empty()) cause.fixes.push_back(std::move(text));
  }
  return cause;
}

}  // namespace

Report WithoutLogText(const Report& report, const PatternSet& patterns) {
  Report shown{.failure = report.failure,
               .in_doubt = report.in_doubt,
               .is_private = true,
               .what_failed = KindTitle(report.failure),
               .fingerprint = report.fingerprint,
               .job = report.job,
               .origin = report.origin,
               .assertion_lines = report.assertion_lines,
               .decided = report.decided,
               .probe_helps = report.probe_helps,
               .ranks = report.ranks,
               .owner = report.owner,
               .retry_helps = report.retry_helps,
               .outlook = report.outlook,
               .pattern_set = report.pattern_set};
  if (const Fault* fault = FindById(patterns.faults, report.fault)) {
    shown.fault = fault->id;
    const std::string summary =
        fault->fallback == Fallback::kException ? "" : Fixed(fault->headline);
    if (!summary.empty()) shown.what_failed += ": " + summary;
  }
  shown.headline = shown.what_failed;
  const JobFacts job = report.job.value_or(JobFacts());
  if (shown.origin && !HostListHolds(job.nodes, shown.origin->host.value_or("")))
    shown.origin->host.reset();
  for (const RankedCause& cause : report.causes) {
    if (const Cause* known = FindById(patterns.causes, cause.id))
      shown.causes.push_back(GeneralCause(cause, *known));
  }
  FillInJobId(job.id, shown);
  shown.notes = {
      "The log is private, so nothing of it is quoted. For the whole report, its owner "
      "can run: cudawhy slurm " +
      job.id};
  return shown;
}

}  // namespace cudawhy
