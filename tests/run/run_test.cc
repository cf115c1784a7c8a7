#include <gmock/gmock.h>

#include <csignal>
#include <random>
#include <sstream>

#include "run/job_ending.h"
#include "run/line_merger.h"
#include "run/stall_watch.h"
#include "run/termination_message.h"
#include "support/folder.h"

namespace cudawhy {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(LineMerger, KeepsEachStreamsLinesWholeHoweverTheyAreCut) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::array<std::string, 2> streams;
    for (int line = 0; line < 40; ++line) {
      streams[0] += std::string(1 + random() % 30, 'o') + "\n";
      streams[1] += std::string(1 + random() % 30, 'e') + "\n";
    }
    LineMerger merger;
    std::string log;
    for (auto rest = streams; !rest[0].empty() || !rest[1].empty();) {
      const size_t stream = random() % 2;
      const size_t length = random() % 50;
      log += merger.Add(stream, rest[stream].substr(0, length));
      rest[stream].erase(0, length);
    }
    std::array<std::string, 2> parted;
    std::istringstream lines(log + merger.Finish());
    for (std::string line; std::getline(lines, line);)
      parted[line[0] == 'e' ? 1 : 0] += line + "\n";
    ASSERT_EQ(parted, streams);
  }
}

TEST(LineMerger, PutsAProgressBarBeforeTheErrorThatFollowedIt) {
  LineMerger merger;
  EXPECT_EQ(merger.Add(0, "\r 10%\r 20%"), "\r 10%");
  EXPECT_EQ(merger.Add(1, "error\n"), "\r 20%\nerror\n");
}

// The look at which it first gives a stall, or 0. `pulse` is given the look's number.
int StallsAtLook(const std::function<std::optional<Pulse>(int)>& pulse, bool after_fault) {
  StallClock clock(std::chrono::seconds(20));
  EXPECT_EQ(clock.Interval(), std::chrono::seconds(1));
  for (int look = 1; look <= 100; ++look) {
    if (const std::optional<Stall> stall = clock.Look(pulse(look))) {
      EXPECT_EQ(stall->after_fault, after_fault);
      return look;
    }
  }
  return 0;
}

TEST(StallClock, CountsSilenceFromTheLastOutput) {
  EXPECT_EQ(StallsAtLook([](int) { return std::nullopt; }, false), 20);
  const auto prints_until = [](int last) {
    return [last](int look) {
      return look <= last && look % 10 == 0 ? std::optional(Pulse()) : std::nullopt;
    };
  };
  EXPECT_EQ(StallsAtLook(prints_until(30), false), 50);
  EXPECT_EQ(StallsAtLook(prints_until(100), false), 0);
}

TEST(StallClock, ChatterIsAStallOnlyAfterAFatalFaultAndWithoutProgress) {
  EXPECT_EQ(StallsAtLook([](int) { return Pulse{false, "7"}; }, true), 0);
  EXPECT_EQ(StallsAtLook([](int look) { return Pulse{look >= 40, "7"}; }, true), 60);
  EXPECT_EQ(StallsAtLook([](int look) { return Pulse{true, std::to_string(look / 15)}; }, true), 0);
}

TEST(LineMerger, SeparatesUnfinishedLines) {
  LineMerger merger;
  const std::string endless(LineMerger::kLongestHeldLine + 1, 'x');
  EXPECT_EQ(merger.Add(0, endless).size(), endless.size());
  EXPECT_EQ(merger.Add(1, "error\nlast"), "\nerror\n");
  EXPECT_EQ(merger.Add(0, "end"), "");
  EXPECT_EQ(merger.Finish(), "end\nlast");
}

JobState StateOf(const JobEnding& ending) {
  JobState state;
  AddEnding(ending, state);
  return state;
}

TEST(JobEnding, GivesTheExitAndWhatStoppedTheJob) {
  EXPECT_EQ(ExitOf(7 << 8), ProcessExit{.status = 7});
  EXPECT_EQ(StateOf({.wait_status = SIGKILL}).exit, ProcessExit{.signal = SIGKILL});
  EXPECT_EQ(StateOf({.wait_status = SIGKILL}).stopped_by, StopReason::kNone);
  EXPECT_EQ(StateOf({.wait_status = SIGKILL, .oom_killed = true}).stopped_by,
            StopReason::kMemoryLimit);
}

TEST(TerminationMessage, FitsWhateverTheReportHolds) {
  Report report;
  report.failure = FailureKind::kHostError;
  report.headline = "Host error: ";
  EXPECT_EQ(TerminationMessage(report).find("Cut to"), std::string::npos);
  for (int i = 0; i < 3000; ++i) report.headline += "é";
  report.notes.assign(200, "A note that takes up a good part of one line.");
  const std::string message = TerminationMessage(report);
  EXPECT_LE(message.size(), 4096);
  EXPECT_THAT(message, StartsWith("Host error: é"));
  EXPECT_THAT(message, HasSubstr("é...\n"));
  EXPECT_THAT(message, EndsWith("has the rest.]\n"));
}

using ControlGroupTest = fixture::FolderTest;

TEST_F(ControlGroupTest, CountsOomKillsInEitherKindOfControlGroup) {
  EXPECT_EQ(CountOomKills(root_), 0);
  Write("v2/proc/self/cgroup", "0::/job/7\n");
  Write("v2/sys/fs/cgroup/job/7/memory.events", "max 9\noom 3\noom_kill 2\n");
  EXPECT_EQ(CountOomKills(root_ / "v2"), 2);
  Write("v1/proc/self/cgroup", "0::/\n5:cpu:/x\n4:memory:/job/7\n");
  Write("v1/sys/fs/cgroup/memory/job/7/memory.oom_control", "oom_kill_disable 0\noom_kill 1\n");
  EXPECT_EQ(CountOomKills(root_ / "v1"), 1);
}

}  // namespace
}  // namespace cudawhy
