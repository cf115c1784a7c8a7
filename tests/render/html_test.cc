#include "render/html.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "render/html_parts.h"

namespace cudawhy {
namespace {

using testing::HasSubstr;
using testing::Not;

// Every text of the report is `text`.
Report ReportFullOf(const std::string& text) {
  const Evidence evidence{{Source::kLog, text, 7, 1}, text, text, {text}, {text}};
  Report report{
      .failure = FailureKind::kSetup, .fault = text, .headline = text, .fingerprint = text};
  report.origin = Origin{.rank = 1, .host = text};
  report.asserts = {{.file = text, .kernel = text, .condition = text, .log_file = text}};
  report.traceback = ReportedTraceback{
      text, text,         {{text, 1, text, text, false}, {text, 2, text, text, true}},
      0,    Trust::kLate, text};
  const Place place{Source::kProject, text, 1};
  report.launch = Launch{.place = place, .code = text, .note = text, .source = {1, {text, text}}};
  report.value = report.bound = ReportedNumber{1, text, place};
  report.bad_positions = BadPositions{.count = 1, .runs = {{1, 1}}, .meaning = text};
  report.losses = Losses{text, text, {{1, text, 1}, {2, text, 2}}};
  report.sample = ReportedSample{1, text};
  report.causes = {{text,
                    0.5,
                    Likelihood::kLikely,
                    true,
                    text,
                    text,
                    {evidence},
                    text,
                    {text},
                    Edit{place, text, text},
                    Owner::kCode,
                    {text}}};
  report.causes[0].sources.push_back("https://example.com/" + text);
  report.decided = false;
  report.next_check = report.ranks_summary = report.outlook = text;
  report.story = {{StoryRole::kFirstFault, report.failure, text, text, 2, {1}, evidence}};
  report.notes = report.warnings = report.limits_hit = {text};
  report.inputs = {{text}, {text}};
  return report;
}

TEST(Html, NoTextOfAReportBecomesMarkup) {
  const std::string html = RenderHtml(ReportFullOf(R"(javascript:"'`<evil>`{}&lt;)"));
  EXPECT_THAT(html, HasSubstr("javascript:&quot;&#39;`&lt;evil&gt;`{}&amp;lt;"));
  EXPECT_THAT(html, Not(HasSubstr("<evil")));
  EXPECT_THAT(html, Not(HasSubstr("javascript:\"")));
  EXPECT_THAT(html, Not(HasSubstr("href=\"javascript")));
}

TEST(Html, AnEmptyReportHasNoEmptySections) {
  EXPECT_THAT(AnswerHtml(Report{}).String(), Not(HasSubstr("<section")));
}

TEST(Html, AStepIsTheLastLoggedUnlessItIsKnownToHaveFailed) {
  Report report = ReportFullOf("text");
  report.when.step = 7;
  report.when.step_failed = false;
  EXPECT_THAT(AnswerHtml(report).String(), HasSubstr(">Last logged step<"));
  report.when.step_failed = true;
  EXPECT_THAT(AnswerHtml(report).String(), HasSubstr(">Step<"));
}

TEST(Html, ProseMarksCodeAndLeavesNamesUncapitalized) {
  EXPECT_EQ(Capitalized("use `a < b`, not `c").String(), "Use <code>a &lt; b</code>, not `c");
  EXPECT_EQ(Capitalized("cuDNN failed").String(), "cuDNN failed");
  EXPECT_EQ(Capitalized("torch.cat failed").String(), "torch.cat failed");
}

TEST(Html, Base64MatchesTheExamplesOfRfc4648) {
  EXPECT_EQ(Base64(""), "");
  EXPECT_EQ(Base64("foob"), "Zm9vYg==");
  EXPECT_EQ(Base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(Base64("foobar"), "Zm9vYmFy");
}

TEST(Html, OnlyTheCodeOfAWordedFixIsCopied) {
  const std::string html =
      FixesHtml({"Clamp it: x = {a: 1}", "X.y = {a: 1}", "Requeue: it may pass.", "A CRF has none.",
                 "PyTorch's own is slow", "bf16 is safer.", "pip install -e .", "N = 5"},
                2)
          .String();
  for (const char* part :
       {"<p>A CRF has none.</p>", "<p>PyTorch&#39;s own is slow</p>", "<p>bf16 is safer.</p>",
        "<pre>pip install -e .</pre>", "<pre>N = 5</pre>"})
    EXPECT_THAT(html, HasSubstr(part));
  EXPECT_THAT(html, HasSubstr("<p>Clamp it:</p><pre>x = {a: 1}</pre>"));
  EXPECT_THAT(html, HasSubstr(R"(data-copy="x = {a: 1}")"));
  EXPECT_THAT(html, HasSubstr("<pre>X.y = {a: 1}</pre>"));
  EXPECT_THAT(html, HasSubstr("<p>Requeue: it may pass.</p>"));
}

TEST(Html, ContextLinesAreNumberedAroundTheQuote) {
  const std::string html =
      QuoteHtml({}, {{Source::kLog, "f", 10, 1}, "x", "", {"a", "b"}, {"c"}}).String();
  EXPECT_THAT(html, HasSubstr(">8</span><code>a<"));
  EXPECT_THAT(html, HasSubstr(">10</span><code>x<"));
  EXPECT_THAT(html, HasSubstr(">11</span><code>c<"));
}

TEST(Html, LibraryFramesAreFoldedAndTheUsersIsMarked) {
  Report report;
  report.traceback = {.frames = {{"train.py", 1, "main"},
                                 {"model.py", 2, "forward"},
                                 {"torch/a.py", 3, "call", "", true},
                                 {"torch/b.py", 4, "embed", "", true}},
                      .user_frame = 1};
  const std::string html = TracebackHtml(report).String();
  EXPECT_THAT(html, HasSubstr(R"(frame"><span class="where">train.py:1)"));
  EXPECT_THAT(html, HasSubstr(R"(frame yours"><span class="where">model.py:2)"));
  EXPECT_THAT(html, HasSubstr("2 library frames, ending in <code>b.py embed</code>"));
}

TEST(Html, TheThreadMapDrawsEachRunOfThreads) {
  Report report;
  report.asserts = {
      {.blocks = 90, .threads = {0, 1, 2, 40}, .thread_map = {{5, {0, 1, 2}}, {9, {2, 40}}}}};
  const std::string html = AssertsHtml(report).String();
  EXPECT_THAT(html, HasSubstr(R"(viewBox="0 0 64 2")"));
  EXPECT_THAT(html, HasSubstr(R"(d="M0 0h3v1h-3zM2 1h1v1h-1zM40 1h1v1h-1z")"));
  EXPECT_THAT(html, HasSubstr("Showing 2 of 90 blocks."));
}

TEST(Html, TheStripGivesEachRankItsState) {
  Report report;
  report.origin = Origin{.rank = 1};
  report.ranks = {.world_size = 4, .failed = {1, 3}, .waiting = {0}, .silent = {2}};
  const std::string html = RanksHtml(report).String();
  for (const char* cell :
       {R"(rank waiting" title="Waited">0<)", R"(rank failed origin" title="Failed">1<)",
        R"(rank silent" title="Silent">2<)", R"(rank failed" title="Failed">3<)"}) {
    EXPECT_THAT(html, HasSubstr(cell));
  }
}

TEST(Html, ThousandsOfRanksStaySmall) {
  Report report;
  report.origin = Origin{.rank = 130};
  report.ranks = {.world_size = 4096, .size_stated = true, .failed = {130}};
  for (int rank = 0; rank < 4090; ++rank) {
    if (rank != 130) (rank < 3782 ? report.ranks.waiting : report.ranks.silent).push_back(rank);
  }
  report.story = {{.kind = FailureKind::kOutOfMemory, .ranks = {130}}};
  const std::string html = RanksHtml(report).String();
  EXPECT_THAT(html, HasSubstr(R"(class="origin" d="M2 1h1v1h-1z")"));
  EXPECT_THAT(html, HasSubstr("1 of 4,096 ran out of memory; 3,781 waited, 308 silent"));
  EXPECT_THAT(html, HasSubstr("<b>Waited</b> 3,781 ranks: 0-129, 131-3781"));
  EXPECT_THAT(html, HasSubstr("<b>Not known</b> 6 ranks: 4090-4095"));
  EXPECT_LT(html.size(), 5000);
}

TEST(Html, BadPositionsAreDrawnAsRowsOnlyWhereRowsAreKnown) {
  Report report;
  report.bad_positions = {.count = 5, .runs = {{13, 15}, {22, 23}}, .row_length = 8};
  EXPECT_THAT(PicturesHtml(report).String(),
              testing::AllOf(HasSubstr(R"(viewBox="0 0 8 2")"), HasSubstr(">row 1<"),
                             HasSubstr(R"(d="M5 0h3v1h-3zM6 1h2v1h-2z")")));
  report.bad_positions->row_length = 0;
  EXPECT_THAT(PicturesHtml(report).String(),
              testing::AllOf(HasSubstr(R"(viewBox="0 0 24 1")"), Not(HasSubstr(">row "))));
}

TEST(Html, TheLossCurveBreaksWhereItIsNotFinite) {
  Report report;
  report.losses = {"f", "loss", {{1, "1", 1}, {2, "10", 10}, {3, "nan"}, {4, "1e4", 1e4}}};
  const std::string html = PicturesHtml(report).String();
  EXPECT_THAT(html, HasSubstr(R"(d="M0 100.0h0L1 75.0h0M3 0.0h0")"));
  EXPECT_THAT(html, HasSubstr(R"(class="not-finite" d="M2 0v100")"));
  EXPECT_THAT(html, HasSubstr("logarithmic"));
}

}  // namespace
}  // namespace cudawhy
