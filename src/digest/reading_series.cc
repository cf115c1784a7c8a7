#include "digest/reading_series.h"

#include <map>

#include "base/text.h"

namespace cudawhy {

static_assert(kKeptReadings == kLastReadings);
namespace {

constexpr size_t kLongestReading = 120;  // A name and a number.
constexpr size_t kMostOnALine = 4;       // For each marker. Later ones are minor parts of the loss.

// A line may give several losses. The result has the text of each by its name.
std::map<std::string_view, std::string_view> FindReadings(std::string_view line,
                                                          const PatternSet& patterns) {
  std::map<std::string_view, std::string_view> parts;
  const std::string folded = Folded(line);
  for (const Marker& marker : patterns.markers) {
    if (marker.type != MarkerType::kReading || !marker.line.MayMatch(folded)) continue;
    Captures groups;
    size_t from = 0;
    for (size_t i = 0; i < kMostOnALine && marker.line.SearchUnfiltered(line, &groups, from); ++i) {
      const std::string_view part = groups[""];
      parts.emplace(groups["name"], part);
      from = static_cast<size_t>(part.data() - line.data()) + part.size();
    }
  }
  return parts;
}

}  // namespace

// Once full, the oldest line but the first makes way, and its memory is used again.
Excerpt& ReadingSeries::Next() {
  if (lines_.size() <= kLastReadings) return lines_.emplace_back();
  std::swap(lines_[0], lines_[1]);
  lines_.push_back(std::move(lines_.front()));
  lines_.pop_front();
  return lines_.back();
}

// A bar's redrawings are all on one line, whose start is found only once.
void ReadingSeries::Add(const std::vector<const Record*>& records, const PlacedBlock& block) {
  const Record* before = nullptr;
  int64_t column = 1;
  for (const Record* record : records) {
    const bool same_line = before != nullptr && before->line == record->line;
    column = same_line ? column + record->offset - before->offset : block.ColumnOf(*record);
    before = record;
    Excerpt& line = Next();
    line.line = block.LineOf(*record);
    line.column = column;
    line.text = record->text;
  }
}

void ReadingSeries::Absorb(ReadingSeries& later) {
  for (Excerpt& line : later.lines_) std::swap(Next(), line);
  later.lines_.clear();
}

std::vector<Quote> ReadingSeries::Build(const PatternSet& patterns,
                                        const Redactor& redactor) const {
  std::vector<Quote> readings;
  // Only its whole line shows whether a name is part of a secret, and redacting every line is slow.
  std::map<std::string_view, bool> harmless;
  for (const Excerpt& line : lines_) {
    for (const auto& [name, part] : FindReadings(line.text, patterns)) {
      const auto [known, fresh] = harmless.try_emplace(name);
      if (fresh) known->second = Contains(redactor.Safe(line.text), Printable(part));
      if (!known->second) continue;
      readings.push_back({line.line, line.column + (part.data() - line.text.data()),
                          Abbreviate(Printable(part), kLongestReading)});
    }
  }
  return readings;
}

}  // namespace cudawhy
