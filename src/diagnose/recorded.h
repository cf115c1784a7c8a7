#pragma once

// What the recorder or the probe saw of the launch that failed. docs/records.md lists the facts.

#include <optional>
#include <string_view>
#include <vector>

#include "diagnose/project_facts.h"
#include "diagnose/scene.h"

namespace cudawhy {

// How much a record shows against its launch, from the most to the least. The names are the
// record's own, and src/probe/cudawhy_probe/verdicts.py says what each means.
enum class Suspicion : uint8_t { kBad, kLong, kUneven, kShort, kAlike, kTainted, kUnknown, kGood };
constexpr auto NamesOf(Suspicion) {
  return Names("bad", "long", "uneven", "short", "alike", "tainted", "unknown", "good");
}

struct RecordedLaunch {
  [[nodiscard]] const Value* Find(std::string_view field) const;
  [[nodiscard]] std::optional<int64_t> Integer(std::string_view field) const;
  [[nodiscard]] std::string Text(std::string_view field) const;

  // The line and code that the fields `name`.file, .line, .cell and .code give.
  [[nodiscard]] std::optional<Evidence> LineOf(const std::string& name) const;

  // The line that gave a field's number, or else that of the record.
  [[nodiscard]] Place PlaceOf(std::string_view field) const;

  // Each field as the fact "record.FIELD", and each such line under its name.
  [[nodiscard]] std::vector<Fact> AsFacts() const;

  [[nodiscard]] RecordedLine ForProject() const;

  Values fields;
  Place printed;
  Suspicion suspicion = Suspicion::kUnknown;
};

// Those that may have launched the first fault's kernel, the likeliest first. There is only one
// where that is beyond doubt.
std::vector<RecordedLaunch> FindRecordedLaunches(const Scene& scene);

// Where several ops launch the first fault's kernel, the fault of this op's own; else null.
const Fault* FaultLentBy(const RecordedLaunch& launch, const Fault& first,
                         const PatternSet& patterns);

// Whether the project's launch is this one.
bool AgreesWith(const RecordedLaunch& launch, const ProjectAnswer& answer);

// The one that failed, given what the project says of them. `launches` is not empty. Where its line
// serves several tables, and nothing shows which one failed, it comes without its table.
RecordedLaunch ChooseLaunch(const std::vector<RecordedLaunch>& launches,
                            const ProjectAnswer* answer);

}  // namespace cudawhy
