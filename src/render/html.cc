#include "render/html.h"

#include <algorithm>

#include "base/text.h"
#include "render/html_parts.h"
#include "render/phrases.h"
#include "render/render.h"

namespace cudawhy {

// rules.cmake defines these.
extern const std::string_view kBaseStyle;
extern const std::string_view kCausesStyle;
extern const std::string_view kQuotesStyle;
extern const std::string_view kPicturesStyle;

namespace {

Html FactHtml(std::string_view name, std::string_view value) {
  return Markup("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
}

Html FactsHtml(const Report& report) {
  Html facts;
  if (report.job) facts += FactHtml("Job", JobText(report));
  if (const auto& origin = report.origin) {
    const std::string_view inferred = origin->inferred ? " (inferred)" : "";
    if (origin->rank) facts += FactHtml("Rank", fmt::format("{}{}", *origin->rank, inferred));
    if (origin->host) facts += FactHtml("Host", *origin->host);
    if (origin->gpu) facts += FactHtml("GPU", std::to_string(*origin->gpu));
  }
  if (report.when.step) {
    facts += FactHtml(report.when.step_failed ? "Step" : "Last logged step",
                      WithThousands(*report.when.step));
  } else if (report.when.phase != Phase::kUnknown) {
    facts += FactHtml("When", NameOf(report.when.phase));
  }
  if (report.when.epoch) facts += FactHtml("Epoch", WithThousands(*report.when.epoch));
  if (report.assertion_lines > 0) {
    facts += FactHtml("Assertion lines", WithThousands(report.assertion_lines));
  }
  return facts.Empty() ? facts : Markup(R"(<dl class="facts">{}</dl>)", facts);
}

// The bar shows the number as a share of the larger of the two.
Html NumberHtml(const Report& report, std::string_view role, const ReportedNumber& number) {
  constexpr double kFull = 100;
  const double larger =
      std::max(report.value.value_or(number).value, report.bound.value_or(number).value);
  Html bar;
  if (report.value && report.bound && larger > 0) {
    bar = Markup(
        R"(<svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true"><rect width="{}" height="1"/></svg>)",
        fmt::format("{:.1f}", std::max(number.value, 0.0) / larger * kFull));
  }
  std::string place = number.place.line > 0 ? PlaceText(report, number.place) : number.place.file;
  if (number.place.source == Source::kLog && report.inputs.size() <= 1 && number.place.line > 0)
    place.insert(0, "log line ");
  return Markup(
      R"(<div class="{}"><dt>{}: {}</dt><dd><b>{}</b> <span class="where">{}</span>{}</dd></div>)",
      Lowercase(role), role, number.what, fmt::format("{:.15g}", number.value), place, bar);
}

Html ProofHtml(const Report& report) {
  Html items;
  if (report.value) items += NumberHtml(report, "Value", *report.value);
  if (report.bound) items += NumberHtml(report, "Bound", *report.bound);
  if (report.sample) items += FactHtml("Sample", SampleText(report));
  return items.Empty() ? items : Markup(R"(<dl class="proof">{}</dl>)", items);
}

Html VerdictHtml(const Report& report, const Html& actions) {
  const Html outlook = report.outlook.empty()
                           ? Html()
                           : Markup(R"(<p class="outlook">{}</p>)", Prose(report.outlook));
  return Markup(
      R"(<header class="verdict" data-failure="{}">
<h2 id="headline" tabindex="-1">{}</h2>{}{}
<div class="verdict-foot">{}<div class="actions">{}{}</div></div></header>
)",
      NameOf(report.failure), Prose(report.headline), outlook, ProofHtml(report), FactsHtml(report),
      CopyButton("Copy as Markdown", "Copy as Markdown", Render(report, Format::kMarkdown)),
      actions);
}

Html ItemsHtml(const std::vector<std::string>& sentences) {
  Html items;
  for (const std::string& sentence : sentences) items += Markup("<li>{}</li>", Prose(sentence));
  return items;
}

Html CalloutHtml(std::string_view title, const std::vector<std::string>& sentences) {
  if (sentences.empty()) return {};
  return Markup(R"(<div class="callout"><strong>{}</strong><ul>{}</ul></div>)", title,
                ItemsHtml(sentences));
}

Html NotesHtml(const Report& report) {
  if (report.notes.empty()) return {};
  return SectionHtml("Notes", Markup(R"(<ul class="card notes">{}</ul>)", ItemsHtml(report.notes)));
}

Html ProvenanceHtml(const Report& report) {
  constexpr size_t kNamedInputs = 4;
  int64_t lines = 0;
  std::string names;
  for (size_t i = 0; i < report.inputs.size(); ++i) {
    lines += report.inputs[i].lines;
    if (i < kNamedInputs) names += (i == 0 ? "" : ", ") + report.inputs[i].name;
  }
  if (report.inputs.size() > kNamedInputs) {
    names += fmt::format(" and {} more", report.inputs.size() - kNamedInputs);
  }
  Html spans = Markup("<span>Read {} from {}</span>", Counted(lines, "line"), names);
  if (!report.fingerprint.empty()) {
    spans += Markup("<span>Fingerprint <code>{}</code></span>", report.fingerprint);
  }
  return Markup(R"(<footer class="provenance">{}</footer>)", spans);
}

}  // namespace

std::string ReportStyle() {
  return fmt::format("{}{}{}{}", kBaseStyle, kCausesStyle, kQuotesStyle, kPicturesStyle);
}

Html SectionHtml(std::string_view title, const Html& content) {
  return Markup("<section><h3>{}</h3>\n{}</section>\n", title, content);
}

Html AnswerHtml(const Report& report, const AnswerExtras& extras) {
  Html html = VerdictHtml(report, extras.actions);
  html += CalloutHtml("About the input", report.warnings);
  html += CalloutHtml("Limits reached", report.limits_hit);
  html += CausesHtml(report, extras.catalogue);
  html += WhereHtml(report);
  html += PicturesHtml(report);
  html += TracebackHtml(report);
  html += TimelineHtml(report);
  html += RanksHtml(report);
  html += AssertsHtml(report);
  html += NotesHtml(report);
  html += ProvenanceHtml(report);
  return Markup(R"(<article class="answer" aria-labelledby="headline">{}</article>)", html);
}

std::string RenderHtml(const Report& report) {
  return Markup(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
<header class="masthead"><h1 class="brand">cuda<span>why</span></h1></header>
<main>{}</main>
<script type="module">{}</script>
</body>
</html>
)",
                Base64(kCopyScriptSha256), report.headline, Html::FromBuiltInFile(ReportStyle()),
                AnswerHtml(report), Html::FromBuiltInFile(kCopyScript))
      .String();
}

}  // namespace cudawhy
