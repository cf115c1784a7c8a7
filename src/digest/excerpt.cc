#include "digest/excerpt.h"

#include <algorithm>

#include "base/find.h"
#include "base/text.h"
#include "parse/watch_line.h"

namespace cudawhy {
namespace {

constexpr size_t kContextLines = 2;          // On each side. Every quote of a digest carries them.
constexpr size_t kLongestContextLine = 240;  // Context is shown, but never matched.

constexpr size_t kQuoteLead = kLongestQuote / 10;  // Kept before the match, for its labels.

// Only lines that lie whole in `window`: a cut one could show a secret without what marks it.
std::vector<std::string_view> WholeLines(std::string_view window) {
  std::vector<std::string_view> lines;
  for (size_t start = window.find('\n'), end = 0;
       start != kNotFound && (end = window.find('\n', start + 1)) != kNotFound; start = end) {
    lines.push_back(window.substr(start + 1, end - start - 1));
  }
  return lines;
}

}  // namespace

int64_t PlacedBlock::ColumnOf(const Record& record) const {
  const std::string_view above = scanned->block.Text().substr(0, record.offset);
  return record.line == 0
             ? columns_before + static_cast<int64_t>(above.size() - scanned->block.begin) + 1
             : static_cast<int64_t>(above.size() - above.rfind('\n'));
}

void PlacedBlock::Take(const Record& record, Excerpt& excerpt) const {
  excerpt.line = LineOf(record);
  excerpt.column = ColumnOf(record);
  excerpt.text = record.text;
  const std::string_view text = scanned->block.Text();
  const std::string_view above = text.substr(0, record.offset);
  excerpt.before = above.substr(above.size() - std::min(above.size(), kContextBytes));
  excerpt.after = text.substr(record.offset, kContextBytes);
}

Quote MakeQuote(const Excerpt& excerpt, const Redactor& redactor, const Regex* focus) {
  if (excerpt.line == 0) return {};
  Quote quote{excerpt.line, excerpt.column, redactor.Safe(TrimRight(excerpt.text))};
  if (Captures groups; quote.text.size() > kLongestQuote && focus != nullptr &&
                       focus->SearchUnfiltered(quote.text, &groups)) {
    auto start = static_cast<size_t>(groups[""].data() - quote.text.data());
    start -= std::min(start, kQuoteLead);
    while (IsUtf8Continuation(quote.text[start])) ++start;
    if (quote.text[start] != '\0' && start > 0) {
      quote.text.replace(0, start, "...");
      quote.column += static_cast<int64_t>(start);
    }
  }
  quote.text = Abbreviate(quote.text, kLongestQuote);

  // A raw record is no context: the report puts it into words.
  const auto is_record = [](std::string_view line) { return FindWatchLine(line).has_value(); };
  std::vector<std::string_view> above = WholeLines(excerpt.before);
  above.erase(above.begin(), std::find_if(above.rbegin(), above.rend(), is_record).base());
  for (size_t i = above.size() - std::min(above.size(), kContextLines); i < above.size(); ++i) {
    quote.before.push_back(redactor.SafeRawLine(above[i], kLongestContextLine));
  }
  for (const std::string_view line : WholeLines(excerpt.after)) {
    if (quote.after.size() == kContextLines || is_record(line)) break;
    quote.after.push_back(redactor.SafeRawLine(line, kLongestContextLine));
  }
  return quote;
}

}  // namespace cudawhy
