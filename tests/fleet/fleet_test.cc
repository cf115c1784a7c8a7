#include "fleet/fleet.h"

#include <gmock/gmock.h>

#include "fleet/fleet_formats.h"
#include "fleet/fleet_jobs.h"

namespace cudawhy {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(FleetJobs, JoinsStreamsRanksAndNodes) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> jobs{
      {"a/train-7", {"a/train-7.out", "a/train-7.err.gz", "a/train-7.log.digest"}},
      {"a/train-7", {"a/train-7-rank3.log", "a/train-7.node_12.out", "a/train-7_stderr.txt"}},
      {"a/train-7", {"a/rank0_train-7.log", "a/train-7.log.rank1", "a/node3/train-7.out"}},
      {"a/slurm-7", {"a/slurm-7.out", "a/slurm-7-gpu-a12.out", "a/slurm-7.0.out"}},
      {"a/slurm-7_2", {"a/slurm-7_2.out", "a/slurm-7_2-gpu-a12.err"}},
      {"a/train.7", {"a/train.o7", "a/train.e7"}},
      {"a/7_2", {"a/7_2_0_log.out", "a/7_2_1_log.err"}},
      {"a/7", {"a/out.7", "a/err.7", "a/7.digest"}},
      {"a", {"a/rank0.log", "a/stderr", "a/workerlog.3", "a/attempt_0/3/stderr.log"}},
      {"a", {"a/node1/rank_9/output.log", "a/node1-local_rank2.log", "a/log.rank1.txt"}},
      {".", {"rank0.log", "./rank1.log"}}};
  for (const auto& [name, paths] : jobs) {
    for (const std::string& path : paths) EXPECT_EQ(JobNameOf(path), name) << path;
  }
}

TEST(FleetJobs, KeepsOtherNamesApart) {
  for (const std::string name : {"a/job1", "a/2024-05-01", "a/slurm-2024-05-01", "a/frank1",
                                 "a/dropout", "a/resnet-gpu4", "a/7/train", "a/lr0.1"}) {
    EXPECT_EQ(JobNameOf(name + ".log"), name);
  }
}

TEST(FleetJobs, AKeyOverridesWhereItMatches) {
  EXPECT_EQ(JobNameOf("runs/a/x.log", Regex::Checked("runs/[^/]+")), "runs/a");
  EXPECT_EQ(JobNameOf("x-48213-gpu7.out", Regex::Checked(R"(-(?P<job>\d+)-)")), "48213");
  EXPECT_EQ(JobNameOf("a/x.log", Regex::Checked("runs/[^/]+")), "a/x");
}

Report FleetReport(FailureKind failure, std::string fingerprint, std::string host) {
  Report report{.failure = failure, .fingerprint = std::move(fingerprint)};
  report.origin = Origin{.host = std::move(host)};
  report.causes.push_back({.id = "some.cause", .title = "some cause"});
  return report;
}

TEST(Fleet, BlamesAHostOnlyForItsOwnFaults) {
  Fleet fleet;
  AddJob("a", FleetReport(FailureKind::kHardware, "f1", "bad.cluster.example"), {}, fleet);
  AddJob("b", FleetReport(FailureKind::kHardware, "f2", "bad"), {}, fleet);
  AddJob("c", FleetReport(FailureKind::kHardware, "f1", "10.0.0.1"), {}, fleet);
  AddJob("d", FleetReport(FailureKind::kHardware, "f1", ""), {}, fleet);
  AddJob("e", FleetReport(FailureKind::kDeviceAssert, "f3", "innocent"), {}, fleet);
  AddJob("f", FleetReport(FailureKind::kDeviceAssert, "f3", "innocent"), {}, fleet);
  EXPECT_EQ(fleet.hosts.size(), 2U);
  EXPECT_THAT(fleet.hosts["bad"].examples, ElementsAre("a", "b"));
  EXPECT_EQ(fleet.hosts["10.0.0.1"].jobs, 1);
  EXPECT_EQ(fleet.hardware_without_host, 1);
  EXPECT_THAT(FleetText(fleet, 100), HasSubstr("2  bad: some.cause (2)"));
  EXPECT_THAT(FleetText(fleet, 100), Not(HasSubstr("innocent")));
}

TEST(Fleet, AGroupsHeadlineNamesNoRankOrStep) {
  Fleet fleet;
  AddJob("a",
         {.failure = FailureKind::kKilled,
          .headline = "Killed (RAM) (rank 3, step 9)",
          .what_failed = "Killed (RAM)"},
         {}, fleet);
  EXPECT_EQ(fleet.groups[""].headline, "Killed (RAM)");
}

TEST(Fleet, StaysBoundedAndSaysSo) {
  Fleet fleet;
  for (size_t i = 0; i < Fleet::kMaxGroups + 5; ++i) {
    AddJob("job", FleetReport(FailureKind::kHostError, std::to_string(i), ""), {}, fleet);
  }
  EXPECT_EQ(fleet.groups.size(), Fleet::kMaxGroups);
  EXPECT_EQ(fleet.causes["some.cause"].jobs, 10'005);
  EXPECT_EQ(fleet.causes["some.cause"].examples.size(), 3U);
  EXPECT_THAT(FleetText(fleet, 200), HasSubstr("left out 5 jobs"));
}

}  // namespace
}  // namespace cudawhy
