#include "slurm/slurm_mail.h"

#include "base/error.h"
#include "base/isolated.h"
#include "slurm/slurm_query.h"

namespace cudawhy {
namespace {

bool MayReportFailure(const SlurmVariables& variables) {
  const auto type = variables.find("SLURM_JOB_MAIL_TYPE");
  return type != variables.end() &&
         (type->second == "Failed" || type->second == "Ended" || type->second == "Requeued" ||
          type->second == "Reached time limit");
}

std::vector<SlurmJob> JobsOfMail(SlurmJob job, bool whole_array) {
  const Deadline deadline = DeadlineIn(kCompletingWait);
  if (!whole_array) {
    AwaitHookJob(job, deadline);
    return {job};
  }
  // The variables describe one task, which may have completed while others failed.
  SlurmAnswer answer = QuerySlurm(std::to_string(job.array_id), deadline);
  if (answer.jobs.empty()) throw UserError(answer.problem);
  // scontrol prints names and comments as they are, so its text cannot be trusted for the owner.
  for (SlurmJob& task : answer.jobs) task.uid = job.uid;
  return answer.jobs;
}

// The subject's addition, a newline and the body; or nothing if the plain mail says it all.
std::string DiagnoseForMail(const std::string& subject, const SlurmVariables& variables,
                            const HookSettings& hook,
                            const std::function<HookExplainer()>& make_explainer) {
  SlurmJob job = JobOfMailProg(variables);
  const bool whole_array = job.array_id != 0 && subject.starts_with("Slurm Array Summary");
  if (!whole_array && job.state == "COMPLETED") {
    AwaitHookJob(job, DeadlineIn(kCompletingWait));
    if (job.worst_step == ProcessExit{}) return "";
    return "\nThe script completed, but one of its steps failed. For more: cudawhy slurm " +
           job.Label() + "\n";
  }
  const SlurmVerdict verdict = make_explainer().Explain(JobsOfMail(job, whole_array), whole_array,
                                                        hook.read_as_owner, kMailAnalysisLimit);
  if (!verdict.failed) return "";
  return ": " + verdict.report.headline + "\n" + NoticeOf(verdict.report).text;
}

}  // namespace

Mail ComposeSlurmMail(Mail plain, const SlurmVariables& variables, const HookSettings& hook,
                      const std::function<HookExplainer()>& make_explainer) {
  if (!MayReportFailure(variables)) return plain;
  const IsolatedResult result =
      RunIsolated([&] { return DiagnoseForMail(plain.subject, variables, hook, make_explainer); },
                  kMailAnalysisLimit);
  if (!result.ok) {
    plain.body = "cudawhy could not explain this job: " + result.text + "\n";
  } else if (const size_t end = result.text.find('\n'); end != std::string::npos) {
    plain.subject += result.text.substr(0, end);
    plain.body = result.text.substr(end + 1);
  }
  return plain;
}

}  // namespace cudawhy
