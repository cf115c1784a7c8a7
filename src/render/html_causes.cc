#include <algorithm>
#include <span>

#include "base/text.h"
#include "render/html_parts.h"
#include "render/phrases.h"

namespace cudawhy {
namespace {

Html LogLinesHtml(int64_t first_number, const std::vector<std::string>& lines) {
  Html html;
  for (const std::string& line : lines) {
    html += Markup(R"(<span class="line"><span class="number">{}</span><code>{}</code></span>)",
                   first_number++, line);
  }
  return html;
}

// Advice is code, a sentence, or "Words: code", of which only the code is worth pasting.
Html SnippetHtml(std::string_view accessible_name, std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ,:"));
  const bool worded = word.size() > 1 && IsUpper(word[0]) && !Contains(text, "\n") &&
                      std::ranges::all_of(word, [](char c) { return IsLetter(c) || c == '-'; });
  Html content;
  if (worded && text.ends_with('.')) {
    content = Markup("<p>{}</p>", Prose(text));
  } else {
    if (const size_t colon = text.find(": "); worded && colon != std::string_view::npos) {
      content = Markup("<p>{}</p>", Prose(text.substr(0, colon + 1)));
      text.remove_prefix(colon + 2);
    }
    content += Markup("<pre>{}</pre>", text);
  }
  return Markup(R"(<div class="snippet"><div>{}</div>{}</div>)", content,
                CopyButton("Copy", accessible_name, text));
}

Html EvidenceItemsHtml(const Report& report, std::span<const std::span<const Evidence>> clues) {
  Html items;
  for (const std::span<const Evidence> lines : clues) {
    Html quotes;
    for (const Evidence& line : lines)
      quotes += IsQuotable(line) ? QuoteHtml(report, line) : Html();
    items += Markup("<li><p>{}</p>{}</li>", Prose(lines.back().why), quotes);
  }
  return Markup(R"(<ul class="evidence">{}</ul>)", items);
}

// Weaker evidence is folded, so that the check stays on the first screen.
Html EvidenceListHtml(const Report& report, const RankedCause& cause) {
  constexpr size_t kUnfolded = 2;
  if (cause.evidence.empty()) return {};
  auto clues = CluesOf(cause);
  clues.push_back(std::span(cause.evidence).last(1));
  const std::span list(clues);
  const size_t shown = list.size() <= kUnfolded + 1 ? list.size() : kUnfolded;
  Html html = EvidenceItemsHtml(report, list.first(shown));
  if (shown < list.size()) {
    html += Markup(R"(<details class="more"><summary>{} more clues</summary>{}</details>)",
                   list.size() - shown, EvidenceItemsHtml(report, list.subspan(shown)));
  }
  return Markup("<dt>Evidence</dt><dd>{}</dd>", html);
}

Html EditHtml(const std::optional<Edit>& edit) {
  if (!edit) return {};
  const Html changed =
      edit->changed.empty()
          ? Html()
          : Markup("<p>Change it to:</p>{}", SnippetHtml("Copy the changed line", edit->changed));
  return Markup("<dt>Edit</dt><dd>{}{}</dd>", QuoteHtml({}, {edit->place, edit->code}), changed);
}

Html CauseIdHtml(const RankedCause& cause, std::string_view catalogue) {
  if (catalogue.empty()) return Markup("<code>{}</code>", cause.id);
  return Markup(R"(<a href="{}{}"><code>{}</code></a>)", catalogue, cause.id, cause.id);
}

Html CauseHtml(const Report& report, size_t index, std::string_view catalogue) {
  const RankedCause& cause = report.causes[index];
  const bool open = index == 0 || (index == 1 && !report.decided);
  std::string grade = Lowercase(NameOf(cause.likelihood));
  std::ranges::replace(grade, ' ', '-');
  return Markup(R"(<details class="card cause"{}>
<summary><span class="grade {}">{}</span><h4>{}</h4></summary>
<div class="cause-body"><p class="explanation">{}</p>
<dl class="advice">{}{}{}{}</dl>
<p class="cause-foot">{}{}</p></div></details>
)",
                open ? " open" : "", grade, GradeOf(cause), Capitalized(cause.title),
                Prose(cause.explanation), EvidenceListHtml(report, cause), EditHtml(cause.edit),
                AdviceHtml(cause.check, cause.fixes), SourcesHtml(cause.sources),
                CauseIdHtml(cause, catalogue), OwnerHtml(cause.owner));
}

Html UndecidedHtml(const Report& report) {
  if (report.decided) return {};
  Html steps;
  if (!report.next_check.empty()) {
    steps += Markup("<p>This check can:</p>{}",
                    SnippetHtml("Copy the deciding check", report.next_check));
  }
  if (report.probe_helps) {
    steps += Markup("<p>A rerun under the probe catches the bad value:</p>{}",
                    SnippetHtml("Copy the probe command", kProbeCommand));
  }
  return Markup(R"(<div class="callout"><strong>{}</strong>{}</div>)", kUndecidedSentence, steps);
}

}  // namespace

Html QuoteHtml(const Report& report, const Evidence& evidence) {
  if (evidence.place.line == 0) return {};
  const std::string cell =
      evidence.place.cell > 0 ? fmt::format(" cell {}", evidence.place.cell) : "";
  const Html file =
      report.inputs.size() > 1 || IsInCode(evidence.place)
          ? Markup(R"(<span class="quote-file">{}{}</span>)", evidence.place.file, cell)
          : Html();
  const Html line = LogLinesHtml(evidence.place.line, {evidence.text});
  if (evidence.before.empty() && evidence.after.empty()) {
    return Markup(R"({}<div class="quote">{}</div>)", file, line);
  }
  // The style sheet moves the lines before above the summary, so that it opens in both directions.
  const auto first = evidence.place.line - static_cast<int64_t>(evidence.before.size());
  return Markup(
      R"({}<div class="quote"><details><summary title="Show the lines around it">{}</summary></details>)"
      R"(<div class="before">{}</div><div class="after">{}</div></div>)",
      file, line, LogLinesHtml(first, evidence.before),
      LogLinesHtml(evidence.place.line + 1, evidence.after));
}

Html AdviceHtml(std::string_view check, const std::vector<std::string>& fixes) {
  Html html;
  if (!check.empty()) {
    html += Markup("<dt>Check</dt><dd>{}</dd>", SnippetHtml("Copy the check", check));
  }
  Html snippets;
  for (size_t i = 0; i < fixes.size(); ++i) {
    snippets += SnippetHtml(fmt::format("Copy fix {}", i + 1), fixes[i]);
  }
  if (!fixes.empty()) {
    html += Markup("<dt>{}</dt><dd>{}</dd>", fixes.size() == 1 ? "Fix" : "Fixes", snippets);
  }
  return html;
}

Html SourcesHtml(const std::vector<std::string>& sources) {
  Html items;
  for (const std::string& source : sources) items += Markup("<li>{}</li>", ExternalLink(source));
  if (items.Empty()) return items;
  return Markup(R"(<dt>Sources</dt><dd><ul class="sources">{}</ul></dd>)", items);
}

Html OwnerHtml(Owner owner) {
  return Markup(R"(<span class="tag">{} problem</span>)", NameOf(owner));
}

Html CausesHtml(const Report& report, std::string_view catalogue) {
  if (report.causes.empty()) return {};
  Html html = UndecidedHtml(report);
  const size_t leading = LeadingCauses(report).size();
  Html others;
  for (size_t i = 0; i < report.causes.size(); ++i) {
    (i < leading ? html : others) += CauseHtml(report, i, catalogue);
  }
  if (!others.Empty()) {
    const auto count = static_cast<int64_t>(report.causes.size() - leading);
    html += Markup(R"(<details class="more"><summary>{}</summary>{}</details>)",
                   Counted(count, "less likely cause"), others);
  }
  return SectionHtml("Causes, best first", html);
}

}  // namespace cudawhy
