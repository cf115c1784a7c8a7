#include "slurm/slurm_explain.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "base/number_set.h"
#include "base/text.h"
#include "job/read_inputs.h"
#include "slurm/slurm_logs.h"

namespace cudawhy {
namespace {

constexpr std::chrono::seconds kQuietLogWait(10);  // See AwaitQuietLogs.
constexpr int64_t kClockSlackSeconds = 600;        // A file server's clock is not the controller's.
constexpr size_t kMostOtherFailuresNamed = 3;

constexpr size_t kMostStepLogs = 4096;
constexpr size_t kMostUnreadNamed = 3;

bool HasOwnLogs(const SlurmJob& job) {
  return job.batch && (!job.nodes.empty() || job.restarts > 0 || job.Requeued());
}

void AwaitLogsOf(const std::vector<SlurmJob>& jobs) {
  std::vector<std::string> paths;
  std::vector<std::string> unused_notes;
  LogSearch no_search("");
  for (const SlurmJob& job : jobs) {
    if (!(job.Failed() || job.Requeued()) || !job.paths_known || !HasOwnLogs(job)) continue;
    for (std::string& path : FindJobLogs(job, no_search, unused_notes))
      paths.push_back(std::move(path));
  }
  AwaitQuietLogs(paths, DeadlineIn(kQuietLogWait));
}

// Gives a job its logs, each file once, and warns of those that cannot be read.
class LogFeeder {
 public:
  LogFeeder(const SlurmJob& slurm, Job& job) : slurm_(slurm), job_(job) {
    for (const FileDigest& named : job.Digested().files) IsNew(named.name);
  }

  // Returns whether it was read. What was only found by its name may well be an older job's.
  bool Feed(const std::string& path, InputKind kind) {
    if (!IsNew(path)) return false;
    const OpenLog log = OpenJobLog(path, slurm_);
    if (!log.file.IsOpen()) return Refuse(log.problem);
    // Jobs that share a fixed file name write over each other's logs.
    const bool found = kind == InputKind::kFound;
    if ((found || slurm_.Failed()) && log.modified < slurm_.start_time - kClockSlackSeconds)
      return !found && Refuse(Printable(path) + " was not read: it is older than the job.");
    if (slurm_.Failed() && slurm_.end_time > 0 &&
        log.modified > slurm_.end_time + kClockSlackSeconds) {
      Warn(Printable(path) + " changed after the job ended, and may be another job's.");
    }
    job_.BeginInput(path, kind);
    for (auto left = static_cast<size_t>(log.size); left > 0 && !job_.Skipping();) {
      const std::span<char> space = job_.Space();
      const ssize_t count = read(log.file.Get(), space.data(), std::min(left, space.size()));
      if (count < 0) job_.CutShort("reading stopped early: " + ErrorText(errno));
      if (count <= 0) break;
      job_.Commit(static_cast<size_t>(count));
      left -= static_cast<size_t>(count);
    }
    return true;
  }

  [[nodiscard]] bool RefusedAny() const { return refused_any_; }

 private:
  bool IsNew(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) != 0 || seen_.emplace(status.st_dev, status.st_ino).second;
  }

  void Warn(std::string warning) {
    std::vector<std::string>& warnings = job_.Remarks().warnings;
    if (++warned_ <= kMostUnreadNamed) warnings.push_back(std::move(warning));
    if (warned_ == kMostUnreadNamed + 1) warnings.emplace_back("More logs had such trouble.");
  }

  bool Refuse(std::string why) {
    refused_any_ = true;
    Warn(std::move(why));
    return false;
  }

  const SlurmJob& slurm_;
  Job& job_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  size_t warned_ = 0;
  bool refused_any_ = false;
};

// Other logs may only repeat the script's, so they are not read where that shows a crash itself.
bool ShowsCrash(const Report& report) {
  return (report.traceback || !report.asserts.empty()) &&
         report.failure != FailureKind::kCollective && report.failure != FailureKind::kKilled;
}

void FeedStepLogs(const SlurmJob& slurm, LogSearch& search, LogFeeder& feeder, Job& job) {
  DoorRemarks& remarks = job.Remarks();
  std::vector<std::string> paths = FindStepLogs(slurm, search, remarks.notes);
  if (paths.size() > kMostStepLogs) {
    remarks.limits_hit.push_back("Only " + WithThousands(kMostStepLogs) + " of the " +
                                 Counted(std::ssize(paths), "log") + " of its steps were read.");
    paths.resize(kMostStepLogs);
  }
  std::erase_if(paths, [&](const auto& path) { return !feeder.Feed(path, InputKind::kFound); });
  if (!paths.empty()) remarks.notes.push_back("Also read " + ListLogs(paths) + ".");
}

// Its project is its working folder. Of someone else's job, only what they own there is read.
JobOptions WithProjectOf(const SlurmJob& slurm, JobOptions options) {
  ProjectChoice& project = options.project;
  project.command = {slurm.script};
  if (project.named) return options;
  project.folders.clear();
  if (slurm.work_dir.starts_with('/') && slurm.uid) project.folders = {slurm.work_dir};
  if (slurm.uid != geteuid()) project.owner = slurm.uid;
  return options;
}

SlurmVerdict VerdictOn(const SlurmJob& slurm, Job& job) {
  Report report = job.Explain();
  const bool failed = slurm.Failed() || report.Failed();
  return {std::move(report), failed};
}

// The tasks of an array that failed in one way.
struct TaskGroup {
  const SlurmJob* first;
  Job job;  // These two are the first's.
  Report report;
  std::vector<int> tasks;
};

// The first group is the one that the report is on.
std::vector<std::string> NotesOnOtherGroups(const std::vector<TaskGroup>& groups) {
  std::vector<std::string> notes;
  for (size_t i = 1; i < groups.size() && i <= kMostOtherFailuresNamed; ++i) {
    notes.push_back("A different failure in " + NumberedList("task", groups[i].tasks) + " (" +
                    groups[i].report.headline + "): see `cudawhy slurm " +
                    groups[i].first->Label() + "`.");
  }
  if (groups.size() > kMostOtherFailuresNamed + 1) {
    const auto rest = static_cast<int64_t>(groups.size() - kMostOtherFailuresNamed - 1);
    notes.push_back("Not listed: " + Counted(rest, "rarer failure") + ".");
  }
  return notes;
}

}  // namespace

SlurmVerdict SlurmExplainer::ExplainJob(const SlurmJob& job,
                                        const std::vector<std::string>& more_logs,
                                        const DoorRemarks& remarks) const {
  AwaitLogsOf({job});
  LogSearch search(job.work_dir);
  Job assembled = Assemble(job, search, remarks, more_logs);
  return VerdictOn(job, assembled);
}

Job SlurmExplainer::Assemble(const SlurmJob& slurm, LogSearch& search, const DoorRemarks& remarks,
                             const std::vector<std::string>& more_logs) const {
  Job job(*patterns_, WithProjectOf(slurm, options_));
  job.Remarks() = remarks;
  JobState state = slurm.State();
  job.SetState(state);
  if (!more_logs.empty()) ReadInputs(more_logs, job);
  std::vector<std::string>& notes = job.Remarks().notes;
  if (!HasOwnLogs(slurm)) {
    if (more_logs.empty()) {
      notes.emplace_back(slurm.nodes.empty()
                             ? "The job has not run, so it has no log."
                             : "Slurm keeps no log of a job that sbatch did not start.");
    }
    return job;
  }
  LogFeeder feeder(slurm, job);
  // Stderr comes last, so the job's last line is stderr's unless that is empty.
  for (const std::string& path : FindJobLogs(slurm, search, notes))
    feeder.Feed(path, InputKind::kJobOutput);
  const bool healthy = state.stage == JobStage::kCompleted && slurm.worst_step == ProcessExit{};
  if (!healthy && more_logs.empty() && !ShowsCrash(job.ExplainLogAlone()))
    FeedStepLogs(slurm, search, feeder, job);
  state.log_unread = feeder.RefusedAny();
  job.SetState(state);
  if (slurm.Requeued()) {
    notes.emplace_back("The job was requeued: this covers the run that ended then.");
  } else if (state.stage == JobStage::kUnfinished) {
    notes.push_back("The job is " + Printable(slurm.state) + ": this covers its log so far.");
  }
  return job;
}

SlurmVerdict SlurmExplainer::ExplainArray(const std::vector<SlurmJob>& tasks,
                                          const DoorRemarks& given) const {
  const std::string array_id = std::to_string(tasks.front().array_id);
  std::vector<SlurmJob> failed;
  std::ranges::copy_if(tasks, std::back_inserter(failed), &SlurmJob::Failed);
  const auto completed = std::ranges::count(tasks, "COMPLETED", &SlurmJob::state);
  std::string tally = "Of the tasks of array " + array_id + " that Slurm remembers, " +
                      WithThousands(std::ssize(failed)) + " failed and " +
                      WithThousands(completed) + " completed";
  tally += std::ssize(failed) + completed < std::ssize(tasks) ? "; others have not ended." : ".";
  if (failed.empty()) {
    Job job(*patterns_, options_);
    const SlurmJob& task = tasks.front();
    job.SetState({.stage = JobStage::kNoTaskFailed,
                  .facts = {array_id, task.name, task.user, task.account, task.partition}});
    job.Remarks().notes = {tally};
    return {job.Explain(), false};
  }

  // People cancel the rest of an array because of the tasks that failed by themselves.
  std::stable_partition(failed.begin(), failed.end(),
                        [](const auto& task) { return task.state != "CANCELLED"; });
  const bool capped = failed.size() > kMostTasksExplained;
  if (capped) failed.resize(kMostTasksExplained);
  AwaitLogsOf(failed);
  std::vector<TaskGroup> groups;
  std::map<std::string, LogSearch> searches;
  for (const SlurmJob& task : failed) {
    Job job =
        Assemble(task, searches.try_emplace(task.work_dir, task.work_dir).first->second, given, {});
    Report report = job.ExplainLogAlone();
    auto group = std::ranges::find_if(
        groups, [&](const TaskGroup& one) { return one.report.fingerprint == report.fingerprint; });
    if (group == groups.end())
      group = groups.insert(group, {&task, std::move(job), std::move(report)});
    if (task.array_task) group->tasks.push_back(static_cast<int>(*task.array_task));
  }
  std::erase_if(groups,
                [&](const TaskGroup& one) { return one.tasks.empty() && &one != &groups[0]; });
  for (TaskGroup& group : groups) std::ranges::sort(group.tasks);
  std::ranges::stable_sort(groups, {}, [](const TaskGroup& one) {
    return std::pair(one.first->state == "CANCELLED", -std::ssize(one.tasks));
  });

  TaskGroup& commonest = groups.front();
  if (!commonest.tasks.empty()) {
    tally += " This report is on " + commonest.first->Label() + ", and holds for " +
             NumberedList("task", commonest.tasks) + ".";
  }
  DoorRemarks& remarks = commonest.job.Remarks();
  remarks.leading_notes = NotesOnOtherGroups(groups);
  remarks.leading_notes.insert(remarks.leading_notes.begin(), tally);
  if (capped) {
    remarks.limits_hit.push_back("Only " + Counted(kMostTasksExplained, "failed task") +
                                 " were read. `cudawhy fleet` takes any number of logs.");
  }
  return VerdictOn(*commonest.first, commonest.job);
}

SlurmVerdict SlurmExplainer::ExplainLogs(const std::string& job_id,
                                         const std::vector<std::string>& logs,
                                         const std::vector<std::string>& notes) const {
  Job job(*patterns_, options_);
  job.SetState({.facts = {.id = job_id}});
  ReadInputs(logs, job);
  std::vector<std::string>& all_notes = job.Remarks().notes;
  all_notes = {"Slurm could not say how job " + job_id +
               " ended, so this rests on its logs alone."};
  all_notes.insert(all_notes.end(), notes.begin(), notes.end());
  Report report = job.Explain();
  const bool failed = report.Failed();
  return {std::move(report), failed};
}

}  // namespace cudawhy
