#include "diagnose/inputs.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace cudawhy {
namespace {

// Holds an assertion line that names a templated kernel, or the numbers of an out-of-memory error.
constexpr size_t kLongestEvidence = 700;

// A match that lies further in would be out of sight, so the quote starts shortly before it.
constexpr size_t kFarthestVisibleFocus = 160;
constexpr size_t kBytesBeforeFocus = 40;

// Files may share a name, as two digests of standard input do, so their contents break the tie.
auto SortKey(const FileDigest* file) {
  const Run& run = file->run;
  return std::tuple(
      std::string_view(file->name), file->bytes, file->lines,
      run.errors.empty() ? std::string_view() : std::string_view(run.errors[0].first.text),
      run.asserts.empty() ? std::string_view() : std::string_view(run.asserts[0].first.text));
}

}  // namespace

Inputs::Inputs(const Digest& digest, const JobState* state, const JobEnd* end)
    : state_(state), end_(end) {
  for (const FileDigest& file : digest.files) files_.push_back(&file);
  if (end != nullptr) files_.push_back(&end->listed);
  std::ranges::sort(files_, {}, SortKey);
}

Place Inputs::PlaceOf(const FileDigest& file, int64_t line, int64_t column) const {
  return {EndIn(file) != nullptr ? Source::kJobState : Source::kLog, line == 0 ? "" : file.name,
          line, column};
}

Evidence Inputs::Cite(const FileDigest& file, const Quote& quote, size_t focus) const {
  const std::string_view text = quote.text;
  size_t start = text.size() - TrimLeft(text).size();
  const bool skips = focus > kFarthestVisibleFocus && focus < text.size();
  if (skips) start = focus - kBytesBeforeFocus;
  while (start < text.size() && IsUtf8Continuation(text[start])) ++start;
  return {.place = PlaceOf(file, quote.line, quote.column + static_cast<int64_t>(start)),
          .text = (skips ? "..." : "") + Abbreviate(text.substr(start), kLongestEvidence),
          .before = quote.before,
          .after = quote.after};
}

}  // namespace cudawhy
