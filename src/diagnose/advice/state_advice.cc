#include "base/duration.h"
#include "base/signals.h"
#include "base/text.h"
#include "diagnose/advice/advice.h"
#include "diagnose/node.h"

namespace cudawhy {
namespace {

std::string ShortExit(const ProcessExit& exit) {
  return exit.signal != 0 ? "killed by " + SignalName(exit.signal)
                          : "exit status " + std::to_string(exit.status);
}

std::string FullExit(const ProcessExit& exit) {
  const int signal = FatalSignal(exit);
  return ShortExit(exit) +
         (signal != exit.signal ? ", as a shell reports " + SignalName(signal) : "");
}

std::string Requeues(const JobState& state) {
  return "it was requeued " + (state.requeues == 1 ? "once" : Counted(state.requeues, "time"));
}

std::string UnfinishedHeadline(const JobState& state) {
  const std::string job = "Slurm job " + state.facts.id;
  if (state.facts.state == kRequeuedState)
    return job + " was requeued, and its log " +
           (state.log_unread ? "could not be read" : "shows no failure");
  const std::string now = job + " is " + state.facts.state;
  if (state.requeues > 0) return now + ", after " + Requeues(state);
  return state.log_unread ? now + ", and its log could not be read" : "No failure so far: " + now;
}

// What the log seems to say is kept as a note, since a script that ends in `echo done` completes
// whatever its steps did.
Report CompletedReport(const JobState& state, Report from_log) {
  const std::string completed = "Slurm job " + state.facts.id + " completed";
  Report report{.headline = state.requeues > 0 ? completed + ", after " + Requeues(state)
                                               : "No failure: " + completed,
                .warnings = std::move(from_log.warnings),
                .limits_hit = std::move(from_log.limits_hit),
                .inputs = std::move(from_log.inputs),
                .pattern_set = std::move(from_log.pattern_set)};
  if (const ProcessExit& step = state.worst_step; step != ProcessExit{}) {
    report.notes.push_back(
        "One of its steps " +
        (step.signal != 0 ? "was killed by " + SignalName(step.signal)
                          : "exited with status " + std::to_string(step.status)) +
        (state.requeues > 0 ? ", perhaps in an earlier run."
                            : ", and the script went on. `set -e` would have failed the job."));
  }
  if (from_log.Failed()) {
    report.notes.push_back("Its log holds an error all the same (" + from_log.headline +
                           "). Give cudawhy the log itself to have that explained.");
  }
  return report;
}

// When a job fails in a way that no pattern knows, its last words are the best that a mail or a
// post can offer.
void NoteLastLine(const JobState& state, Report& report) {
  const StoryEvent* first = report.FirstFault();
  if (report.causes.empty() && first != nullptr &&
      first->evidence.place.source == Source::kJobState && !state.last_line.empty()) {
    report.notes.push_back("The log's last line: " + state.last_line);
  }
}

void FillInCheck(const std::string& id, std::string& check) {
  constexpr std::string_view kBlank = " JOBID";
  for (size_t at = 0; (at = check.find(kBlank, at)) != std::string::npos; ++at) {
    check.replace(at, kBlank.size(), " " + id);
  }
}

}  // namespace

// Saved reports and sites' patterns hold these words, so they must not change.
JobEnd DescribeEnd(const JobState& state, const Digest& digest) {
  JobEnd end{.state = state, .how = ShortExit(state.exit)};
  int64_t lines = 0;
  for (const FileDigest& file : digest.files) lines += file.lines;
  if (!digest.files.empty() && !state.log_unread) end.log_size = Counted(lines, "line");
  std::string lead = "job ended: ";
  std::string words = FullExit(state.exit);
  if (state.stopped_by == StopReason::kStall) {
    const std::string time = DurationText(state.stall.limit);
    end.how = state.stall.after_fault ? "made no progress for " + time + " after a fatal fault"
                                      : "printed nothing for " + time;
    lead = state.stall.stops_job ? lead + "stopped by --on-stall, as " : "job still running, but ";
    words = "it " + end.how;
  } else if (state.by_slurm &&
             (state.stopped_by != StopReason::kNone || state.exit == ProcessExit{})) {
    // Once Slurm has stopped a job, the exit status only shows how it did so.
    end.how = "Slurm state " + state.facts.state;
    words = end.how + (state.facts.nodes.empty() ? "" : " on " + state.facts.nodes);
  } else if (state.stopped_by == StopReason::kMemoryLimit) {
    words = "out of memory in its control group, then " + words;
  } else if (state.stopped_by == StopReason::kTimeLimit) {
    words = "at its time limit, " + words;
  }
  const Quote line{.line = 1, .text = lead + words};
  end.listed = {.name = "job state",
                .bytes = std::ssize(line.text) + 1,
                .lines = 1,
                .blank = false,
                .run = {.errors = {{.first = line, .count = 1, .last_line = 1}}, .notes = {line}}};
  return end;
}

void DescribeState(const Inputs& inputs, const JobState& state, const PatternSet& patterns,
                   Report& report) {
  switch (state.stage) {
    case JobStage::kUnknown:
      break;
    case JobStage::kUnfinished:
      if (!report.Failed()) report.headline = UnfinishedHeadline(state);
      break;
    case JobStage::kCompleted:
      report = CompletedReport(state, std::move(report));
      if (state.requeues > 0) NoteEarlierRuns(inputs, report);
      break;
    case JobStage::kFailed:
      NoteLastLine(state, report);
      if (state.log_unread && report.inputs.size() == 1)
        report.notes.emplace_back("No log could be read, so this rests on the job's state alone.");
      if (state.stopped_by == StopReason::kStall) {
        report.notes.emplace_back(state.stall.stops_job
                                      ? "cudawhy is stopping the job."
                                      : "The job is still running. --on-stall stop would end it.");
      }
      break;
    case JobStage::kNoTaskFailed:
      report.headline = "No failure: no task of Slurm array " + state.facts.id + " has failed";
      break;
  }
  if (state.facts == JobFacts()) return;
  JobFacts& facts = report.job.emplace(state.facts);
  if (!state.by_slurm && IsContainer(facts.nodes, patterns)) facts.nodes.clear();
  FillInJobId(facts.id, report);
}

void FillInJobId(const std::string& id, Report& report) {
  if (id.empty()) return;
  for (RankedCause& cause : report.causes) FillInCheck(id, cause.check);
  FillInCheck(id, report.next_check);
}

}  // namespace cudawhy
