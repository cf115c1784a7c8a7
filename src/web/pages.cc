#include "web/pages.h"

#include <algorithm>

#include "job/job.h"
#include "render/html_parts.h"
#include "render/render.h"

namespace cudawhy {
namespace {

// The way from `path` back to the top: "./", "../", "../../".
std::string RootFrom(std::string_view path) {
  std::string root;
  for (auto depth = std::ranges::count(path, '/'); depth > 1; --depth) root += "../";
  return root.empty() ? "./" : root;
}

Html DownloadHtml(std::string_view label, std::string_view file, std::string_view type,
                  const std::string& content) {
  return Markup(
      R"(<a class="button download" aria-label="Download {}" download="{}" href="data:{};base64,{}">{}</a>)",
      label, file, type, Base64(content), label);
}

Html SamplesHtml(const Sample* shown) {
  Html links;
  for (const Sample& sample : Samples()) {
    links += Markup(R"(<a href="./?sample={}" aria-current="{}">{}</a>)", sample.name,
                    &sample == shown ? "true" : "false", sample.label);
  }
  return Markup(
      R"(<nav class="samples" aria-label="Samples"><span>Try a synthetic sample</span>{}</nav>)",
      links);
}

// It stays out of the form, where it would be sent along with the user's files. The script moves it
// into the box.
Html SampleLogHtml(const Sample* sample) {
  if (sample == nullptr) return {};
  return Markup(R"(<details id="sample" class="more"><summary>The sample's log</summary><pre>
{}</pre></details>)",
                sample->log);
}

// The attributes of the form that assets/rules.js reads.
Html UploadRulesHtml(const ServerSettings& settings, const LogWords& words) {
  const auto names = [&](WordUse use) {
    std::string list;
    for (const Wildcard& word : words.For(use)) list += (list.empty() ? "" : "/") + word.Pattern();
    return list;
  };
  return Markup(
      R"(data-max-bytes="{}" data-max-files="{}" data-max-project-bytes="{}" data-max-project-files="{}" )"
      R"(data-idle-seconds="{}" data-analysis-seconds="{}" data-log-names="{}" data-other-names="{}" data-project-names="{}")",
      settings.max_body_bytes, settings.max_files, kMostCarriedBytes, kMostCarriedFiles,
      settings.idle_timeout.count(), settings.analysis_timeout.count(), names(WordUse::kLogName),
      names(WordUse::kOtherName), names(WordUse::kProjectName));
}

}  // namespace

Html Page(std::string_view path, std::string_view title, const Html& content) {
  const auto current = [](bool here) { return here ? "page" : "false"; };
  return Markup(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{1}</title>
<link rel="icon" href="{0}assets/icon.svg">
<link rel="stylesheet" href="{0}assets/page.css">
<script type="module" src="{0}assets/copy.js"></script>
</head>
<body>
<header class="masthead"><a class="brand" href="{0}">cuda<span>why</span></a>
<nav aria-label="Main"><a href="{0}" aria-current="{2}">Explain</a><a href="{0}causes" aria-current="{3}">Causes</a></nav></header>
<main>
{4}
</main>
</body>
</html>
)",
                RootFrom(path), title, current(path == "/"), current(path.starts_with("/causes")),
                content);
}

Html FormPage(const ServerSettings& settings, const LogWords& words, FormState state,
              const Html& result, const Sample* sample) {
  return Page("/", "cudawhy: why did the GPU job fail?",
              Markup(R"(<div class="intro"><h1>Why did the GPU job fail?</h1>
<p>Give it the whole log, and the project's folder if you have it. It finds the first fault, ranks the causes and says what to do.</p></div>
<form id="form" class="card" method="post" action="explain" enctype="multipart/form-data" data-state="{}" {}>
<label class="unseen" for="log">The job's log</label>
<textarea id="log" name="log" wrap="off" spellcheck="false" autocapitalize="off" placeholder="Paste the log here, or drop files or a folder" aria-describedby="limits"></textarea>
<ul id="attached" aria-label="Attached files"></ul>
<p id="notice" class="caption" role="status"></p>
<div class="form-bar">
<label class="picker"><span class="button">Choose files</span><input id="files" type="file" name="files" multiple aria-label="Choose files"></label>
<label id="folder-picker" class="picker" hidden><span class="button">Choose a folder</span><input id="folder" type="file" webkitdirectory aria-label="Choose a folder"></label>
<button id="add" class="button" type="button" hidden></button>
<button id="clear" class="button" type="button" hidden>Clear</button>
<p id="limits" class="caption">Up to {}. The server stores nothing.</p>
<button id="submit" class="button primary" aria-keyshortcuts="Control+Enter Meta+Enter">Explain</button>
</div>
<div id="upload" class="form-bar" hidden><progress id="progress" aria-label="Upload"></progress>
<span id="sent" class="caption"></span><button id="cancel" class="button" type="button">Cancel</button></div>
</form>
{}
<div id="result">{}</div>{}
<script type="module" src="assets/form.js"></script>)",
                     NameOf(state), UploadRulesHtml(settings, words),
                     FormatByteSize(settings.max_body_bytes), SamplesHtml(sample), result,
                     SampleLogHtml(sample)));
}

Html ServedAnswer(const Report& report) {
  Html downloads = DownloadHtml("JSON", "cudawhy-report.json", "application/json",
                                Render(report, Format::kJson));
  downloads +=
      DownloadHtml("HTML", "cudawhy-report.html", "text/html", Render(report, Format::kHtml));
  return AnswerHtml(report, {.actions = downloads, .catalogue = "causes/"});
}

Html ProblemHtml(std::string_view message) {
  return Markup(R"(<p class="problem" role="alert" tabindex="-1" autofocus>{}</p>)", message);
}

Html ErrorPage(std::string_view path, std::string_view message) {
  return Page(
      path, "cudawhy: error",
      Markup(R"(<div class="intro"><h1>That did not work</h1></div>{})", ProblemHtml(message)));
}

}  // namespace cudawhy
