#include "base/isolated.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <stdexcept>

namespace cudawhy {
namespace {

TEST(Isolated, ReturnsTheResultOrWhyThereIsNone) {
  const std::chrono::seconds limit(60);
  EXPECT_EQ(RunIsolated([] { return std::string(1 << 20, 'x'); }, limit).text.size(), 1 << 20);
  const IsolatedResult thrown =
      RunIsolated([]() -> std::string { throw std::runtime_error("no luck"); }, limit);
  EXPECT_FALSE(thrown.ok);
  EXPECT_EQ(thrown.text, "no luck");
  EXPECT_EQ(RunProgram({{"no-such-program"}}, limit).text, "it is not on PATH");
}

TEST(Isolated, GivesUpOnAStall) {
  const IsolatedResult result =
      RunIsolated([] { return std::to_string(pause()); }, std::chrono::seconds(1));
  EXPECT_FALSE(result.ok);
  EXPECT_EQ(result.text, "it took more than 1 second");
}

TEST(Isolated, GivesAProgramMoreInputThanAPipeHolds) {
  const Program count{.words = {"wc", "-c"}, .input = std::string(1'000'000, '\0')};
  EXPECT_EQ(RunProgram(count, std::chrono::seconds(60)).text, "1000000\n");
}

}  // namespace
}  // namespace cudawhy
