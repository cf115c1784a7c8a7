#include <gtest/gtest.h>

#include <random>

#include "base/duration.h"
#include "base/host_list.h"

namespace cudawhy {
namespace {

using std::chrono::seconds;

TEST(Duration, IsReadOnlyWithItsUnit) {
  EXPECT_EQ(ParseDuration("90s"), seconds(90));
  EXPECT_EQ(ParseDuration("1h30m"), seconds(5400));
  EXPECT_EQ(ParseDuration("2w"), ParseDuration("14d"));
  for (const char* text :
       {"", "90", "m", "1.5h", "-1s", "1h30", "9x", "99999999999999999999s", "4000d"})
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
}

TEST(Duration, ItsTextReadsBackToWithinItsSmallerUnit) {
  EXPECT_EQ(DurationText(seconds(0)), "0s");
  EXPECT_EQ(DurationText(seconds(3725)), "1h 2m");
  EXPECT_EQ(DurationText(seconds(604'800)), "7d");
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const seconds time(random() % (2U << (round % 24)));
    const seconds read = ParseDuration(DurationText(time)).value();
    ASSERT_LE(read, time);
    ASSERT_GE(read * 25, time * 24);
  }
}

TEST(HostList, HoldsExactlyTheHostsThatItSpells) {
  constexpr std::string_view kList = "gpu[01-03,9-11],r[1-2]n[7-8]-ib,login";
  for (const char* host : {"gpu01", "gpu03", "gpu9", "gpu10", "r2n7-ib", "login"})
    EXPECT_TRUE(HostListHolds(kList, host)) << host;
  for (const char* host :
       {"gpu1", "gpu04", "gpu09", "gpu", "r3n7-ib", "r1n7", "login1", "9-11", ""})
    EXPECT_FALSE(HostListHolds(kList, host)) << host;
  EXPECT_FALSE(HostListHolds("gpu[1", "gpu1"));
}

}  // namespace
}  // namespace cudawhy
