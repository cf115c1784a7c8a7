#pragma once

// All of the diagnosis's English. Each function writes the part of the report that it names.

#include <string>
#include <vector>

#include "diagnose/merged_asserts.h"
#include "diagnose/project_facts.h"
#include "diagnose/ranking.h"
#include "diagnose/recorded.h"
#include "diagnose/report.h"
#include "diagnose/story.h"

namespace cudawhy {

// input_advice.cc: `inputs`, `asserts`, and the notes, warnings and limits that concern them.
void DescribeInputs(const Inputs& inputs, Report& report);
void NoteEarlierRuns(const Inputs& inputs, Report& report);
void DescribeAsserts(MergedAsserts merged, Report& report);
void WarnOfOtherPatterns(const Digest& digest, const PatternSet& patterns, Report& report);

// A note on the errors of at least that gravity that the job outlived, if any.
void NoteSurvivedErrors(const Scene& scene, Gravity least, Report& report);

// The headline and the notes of a scene without a first fault.
void DescribeHealth(const Scene& scene, Report& report);

// failure_advice.cc: what failed, where and when, the traceback and the story.
void DescribeFailure(const Scene& scene, const std::vector<Episode>& story, const FiredClues& fired,
                     Report& report);

std::string KindTitle(FailureKind kind);  // "Device assert"

// The fault's headline with its numbers filled in.
std::string Summary(const Incident& incident);

// cause_advice.cc: the causes with their evidence, checks and fixes, the bound and the value, and
// the outlook.
void DescribeCauses(const Scene& scene, const Ranking& ranking, const FiredClues& fired,
                    const PatternSet& patterns, Report& report);

// project_advice.cc: the launch, the sample, and what reading the project assumed or left out. The
// traceback and the causes have been described.
void DescribeProject(const ProjectAnswer& answer, const FiredClues& fired, Report& report);

// One sentence on how the launch differs from the traceback, or on its rivals; may be empty.
std::string LaunchNote(const Launch& launch, int64_t rivals, const Report& report);

// Whether a clue says that the bad sample which was found is at fault.
bool NamesSample(const FiredClues& fired);

// record_advice.cc: the launch, the sample and a NaN's origin, in place of the project's. `launch`
// is one of `launches`.
void DescribeRecord(const RecordedLaunch& launch, const std::vector<RecordedLaunch>& launches,
                    const ProjectAnswer& answer, const FiredClues& fired, Report& report);

// Warnings of what the recorder or the probe could not see.
void DescribeWatchers(const Scene& scene, const JobState& state, Report& report);

// state_advice.cc. The job has failed.
JobEnd DescribeEnd(const JobState& state, const Digest& digest);

// What the job's state adds to, or overrules in, a report that is otherwise complete.
void DescribeState(const Inputs& inputs, const JobState& state, const PatternSet& patterns,
                   Report& report);

// Makes a check such as `sacct -j JOBID` ready to paste. `id` may be empty.
void FillInJobId(const std::string& id, Report& report);

}  // namespace cudawhy
