#include "web/assets.h"

#include <array>
#include <map>

#include "render/html_parts.h"

namespace cudawhy {

// rules.cmake defines these.
extern const std::string_view kPageStyle;
extern const std::string_view kFormStyle;
extern const std::string_view kFormScript;
extern const std::string_view kJobScript;
extern const std::string_view kInputsScript;
extern const std::string_view kRulesScript;
extern const std::string_view kFolderScript;
extern const std::string_view kMemoryScript;
extern const std::string_view kUploadScript;
extern const std::string_view kViewScript;
extern const std::string_view kCatalogueScript;
extern const std::string_view kPageIcon;
extern const std::string_view kEmbeddingSample;
extern const std::string_view kDivergenceSample;
extern const std::string_view kMemorySample;
extern const std::string_view kSilentRankSample;
extern const std::string_view kHardwareSample;

const Asset* FindAsset(const std::string& path) {
  constexpr const char* kScriptType = "text/javascript; charset=utf-8";
  static const std::map<std::string, Asset> kAssets = {
      {"/assets/page.css",
       {"text/css; charset=utf-8", ReportStyle().append(kPageStyle).append(kFormStyle)}},
      {"/assets/copy.js", {kScriptType, std::string(kCopyScript)}},
      {"/assets/form.js", {kScriptType, std::string(kFormScript)}},
      {"/assets/job.js", {kScriptType, std::string(kJobScript)}},
      {"/assets/inputs.js", {kScriptType, std::string(kInputsScript)}},
      {"/assets/rules.js", {kScriptType, std::string(kRulesScript)}},
      {"/assets/folder.js", {kScriptType, std::string(kFolderScript)}},
      {"/assets/memory.js", {kScriptType, std::string(kMemoryScript)}},
      {"/assets/upload.js", {kScriptType, std::string(kUploadScript)}},
      {"/assets/view.js", {kScriptType, std::string(kViewScript)}},
      {"/assets/catalogue.js", {kScriptType, std::string(kCatalogueScript)}},
      {"/assets/icon.svg", {"image/svg+xml", std::string(kPageIcon)}},
  };
  const auto found = kAssets.find(path);
  return found == kAssets.end() ? nullptr : &found->second;
}

std::span<const Sample> Samples() {
  static const std::array kSamples = {
      Sample{"embedding-too-long", "Device assert", kEmbeddingSample},
      Sample{"diverged-bce", "NaN loss", kDivergenceSample},
      Sample{"oom-fragmented", "Out of memory", kMemorySample},
      Sample{"silent-rank", "NCCL time-out", kSilentRankSample},
      Sample{"ecc-error", "Bad GPU", kHardwareSample},
  };
  return kSamples;
}

const Sample* FindSample(std::string_view name) {
  for (const Sample& sample : Samples()) {
    if (sample.name == name) return &sample;
  }
  return nullptr;
}

}  // namespace cudawhy
