#include <map>

#include "base/text.h"
#include "diagnose/advice/advice.h"

namespace cudawhy {
namespace {

// A thousand ranks' files may each have the same remark.
constexpr size_t kMostRemarks = 8;

// Enough to recognise an error by, within a note.
constexpr size_t kLongestEarlierFailure = 100;

void Shorten(std::vector<std::string>& remarks) {
  if (remarks.size() <= kMostRemarks) return;
  const auto more = static_cast<int64_t>(remarks.size() - kMostRemarks + 1);
  remarks.resize(kMostRemarks);
  remarks.back() = "and " + WithThousands(more) + " more of the kind";
}

// Each limit once, with the first file that hit it and the number of others.
std::vector<std::string> LimitsOfFiles(const Inputs& inputs) {
  std::vector<std::string_view> order;
  std::map<std::string_view, std::vector<const FileDigest*>> hit_by;
  for (const FileDigest* file : inputs.Files()) {
    for (const std::string& limit : file->limits_hit) {
      if (!hit_by.contains(limit)) order.push_back(limit);
      hit_by[limit].push_back(file);
    }
  }
  std::vector<std::string> limits;
  for (const std::string_view limit : order) {
    const std::vector<const FileDigest*>& files = hit_by[limit];
    const std::string names = AndOtherFiles(files[0]->name, std::ssize(files));
    limits.push_back((inputs.Files().size() > 1 ? names + ": " : "").append(limit));
  }
  return limits;
}

std::string EarlierRunsNote(const FileDigest& file) {
  std::string note = "This is the last run, from line " + std::to_string(file.run.first_line) +
                     ", after " + Counted(file.earlier_run_count, "earlier run") + ".";
  if (file.earlier_runs.empty()) return note;
  const Quote& failure = file.earlier_runs.back().failure;
  return note + " The latest that failed did so at line " + std::to_string(failure.line) + ": " +
         Abbreviate(Trim(failure.text), kLongestEarlierFailure);
}

}  // namespace

void NoteSurvivedErrors(const Scene& scene, Gravity least, Report& report) {
  int64_t survived = 0;
  const Incident* earliest = nullptr;
  for (const Incident& incident : scene.incidents) {
    const bool cut_off = incident.error != nullptr && incident.error->cut_off;
    if (!incident.Survived() || incident.gravity < least || cut_off ||
        incident.fault->role == Role::kHarmless)
      continue;
    survived += incident.assertion != nullptr ? 1 : incident.count;
    if (earliest == nullptr) earliest = &incident;
  }
  if (earliest == nullptr) return;
  const bool several_files = scene.inputs->Files().size() > 1;
  report.notes.push_back(
      Counted(survived, least == Gravity::kNone ? "error" : "other error") +
      (survived == 1 ? " was" : " were") + (least == Gravity::kNone ? " logged, ignored or" : "") +
      " followed by more work, first at line " + std::to_string(earliest->quote->line) +
      (several_files ? " of " + earliest->file->name : "") + ".");
}

void DescribeInputs(const Inputs& inputs, Report& report) {
  for (const FileDigest* file : inputs.Files()) {
    const std::string of_file = inputs.Files().size() > 1 ? file->name + ": " : "";
    report.inputs.push_back({file->name, file->bytes, file->lines});
    report.assertion_lines += file->run.assertion_lines;
    for (const std::string& warning : file->warnings) report.warnings.push_back(of_file + warning);
  }
  report.limits_hit = LimitsOfFiles(inputs);
  for (auto* remarks : {&report.limits_hit, &report.warnings}) Shorten(*remarks);
  NoteEarlierRuns(inputs, report);
}

void NoteEarlierRuns(const Inputs& inputs, Report& report) {
  for (const FileDigest* file : inputs.Files()) {
    const std::string of_file = inputs.Files().size() > 1 ? file->name + ": " : "";
    if (file->earlier_run_count > 0) report.notes.push_back(of_file + EarlierRunsNote(*file));
  }
  Shorten(report.notes);
}

void DescribeAsserts(MergedAsserts merged, Report& report) {
  report.asserts = std::move(merged.asserts);
  report.assertion_lines -= merged.lines_outlived;
  if (merged.lines_left_out == 0) return;
  report.limits_hit.push_back("only " + Counted(MergedAsserts::kMost, "different assertion") +
                              " are listed over all files; " +
                              Counted(merged.lines_left_out, "line") +
                              " of others were only counted");
}

void WarnOfOtherPatterns(const Digest& digest, const PatternSet& patterns, Report& report) {
  report.warnings.push_back(
      "a digest was made with another pattern set (" + digest.pattern_set + ", not " +
      patterns.name +
      "): its facts were matched again, but it may lack lines that these patterns look for");
}

void DescribeHealth(const Scene& scene, Report& report) {
  int64_t lines = 0;
  bool blank = true;
  bool finished = false;
  for (const FileDigest* file : scene.inputs->Files()) {
    lines += file->lines;
    blank = blank && file->blank;
    finished = finished || file->run.finish.line > 0;
  }
  if (blank) {
    report.headline = report.warnings.empty() ? "The input is empty: there is no log to explain"
                                              : "Nothing could be read from the input";
    return;
  }
  report.headline = "No failure found in " + Counted(lines, "line");
  NoteSurvivedErrors(scene, Gravity::kNone, report);
  if (finished) return;
  report.notes.emplace_back(
      "If the job did fail, attach its stderr and the other ranks' logs. A log that just stops "
      "suggests a kill from outside: ask the scheduler.");
}

}  // namespace cudawhy
