#pragma once

// The pieces of the HTML report, shared by the self-contained file and the web pages. A piece with
// nothing to show is empty.

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/report.h"
#include "render/html_markup.h"

namespace cudawhy {

// What only a served page adds to the answer.
struct AnswerExtras {
  Html actions;           // Beside "Copy as Markdown".
  std::string catalogue;  // The address to which a cause's id is appended; empty for no links.
};

Html AnswerHtml(const Report& report, const AnswerExtras& extras = {});

Html CausesHtml(const Report& report, std::string_view catalogue);
Html WhereHtml(const Report& report);
Html PicturesHtml(const Report& report);
Html TracebackHtml(const Report& report);
Html TimelineHtml(const Report& report);
Html RanksHtml(const Report& report);
Html AssertsHtml(const Report& report);

// Lines from `number` on. The one with the number `marked`, if any, stands out.
Html NumberedLinesHtml(int64_t number, const std::vector<std::string>& lines, int64_t marked = 0);

// A quoted line that opens to show its neighbours. It names its file if the job has several.
Html QuoteHtml(const Report& report, const Evidence& evidence);

// Entries of a cause's list. A check or a fix has a copy button; fixes past `unfolded` are folded.
Html CheckHtml(std::string_view check);
Html FixesHtml(const std::vector<std::string>& fixes, size_t unfolded);
Html SourcesHtml(const std::vector<std::string>& sources);
Html OwnerHtml(Owner owner);

Html SectionHtml(std::string_view title, const Html& content);

std::string ReportStyle();  // All of html_*.css.

// html_copy.js, as compiled into the binary.
extern const std::string_view kCopyScript;
extern const std::string_view kCopyScriptSha256;  // The 32 bytes.

}  // namespace cudawhy
