// Ranks tear each other's lines, so one assertion comes in many spellings:
//
//   Loss.cu:245: nll_loss: block: [0,0,0], thread: [0,0,0] Assertion `t >= 0 && t < n` failed.
//   ss.cu:245: nll_loss: block: [0,0,0], thread: [1,0,0] Assertion `t >= 0 && t < n` failed.
//   block: [0,0,0], thread: [2,0,0] Assertion `t >= 0 &&
//
// These are one event of three lines. A spelling is parsed and placed once, and found by its hash
// after that. An event that began with a torn line takes its missing fields from a later whole one.

#include "digest/assert_table.h"

#include <algorithm>

#include "base/text.h"
#include "parse/assertion.h"

namespace cudawhy {
namespace {

// Torn lines make new spellings without end. Past this, one is parsed each time that it comes.
constexpr size_t kMostSpellings = 4096;

constexpr size_t kLongestField = 400;  // Enough to know a kernel or a condition by.

}  // namespace

// An event's key is its index. No error's, which is a hash, will be so small.
uint64_t AssertTable::Add(const Record& record, const PlacedBlock& block,
                          const Progress& progress) {
  lines_ += record.count;
  size_t index = kMostEvents;
  if (const auto known = by_spelling_.find(record.key); known != by_spelling_.end()) {
    index = known->second;
  } else if (events_.size() < kMostEvents) {
    index = Place(record, block, progress);
    if (by_spelling_.size() < kMostSpellings) by_spelling_.emplace(record.key, index);
  }
  if (index == kMostEvents) {
    dropped_lines_ += record.count;
    return index;
  }
  Event& event = events_[index];
  event.seen.Add(Printer::Of(record), record.count, block.lines_before + record.last_line + 1);
  AddThreads(record, event);
  event.flood.Add(record, flood_room_);
  return index;
}

const Excerpt* AssertTable::FirstStanding(const SequelTracker& sequels) const {
  for (size_t index = 0; index < events_.size(); ++index) {
    if (sequels.Stands(index)) return &events_[index].seen.first;
  }
  return nullptr;
}

size_t AssertTable::Place(const Record& record, const PlacedBlock& block,
                          const Progress& progress) {
  const std::optional<AssertionLine> parsed = FindAssertion(record.text);
  if (!parsed) return kMostEvents;  // Only if two shapes share a hash.
  Event fresh;
  fresh.file = parsed->file.In(record.text);
  fresh.line = std::max(parsed->line.NumberIn(record.text), 0);
  fresh.kernel = KernelName(parsed->function.In(record.text));
  fresh.condition = parsed->condition.In(record.text);
  fresh.squeezed = Squeeze(fresh.condition);
  fresh.cut_off = parsed->cut_off;

  // A torn or cut-off line belongs to the event that agrees with as much as it shows.
  const auto begins = [](const Event& part, const Event& whole) {
    return part.cut_off && whole.squeezed.starts_with(part.squeezed);
  };
  for (size_t i = 0; i < events_.size(); ++i) {
    Event& event = events_[i];
    const bool same_site = event.line == 0 || fresh.line == 0 ||
                           (event.line == fresh.line &&
                            (event.file.ends_with(fresh.file) || fresh.file.ends_with(event.file)));
    if (!same_site ||
        !(event.squeezed == fresh.squeezed || begins(fresh, event) || begins(event, fresh))) {
      continue;
    }
    if (event.line == 0 && fresh.line != 0) {
      event.file = fresh.file;
      event.line = fresh.line;
      event.kernel = fresh.kernel;
    }
    if (event.cut_off && !fresh.cut_off) {
      event.condition = fresh.condition;
      event.squeezed = fresh.squeezed;
      event.cut_off = false;
    }
    return i;
  }
  block.Take(record, fresh.seen.first);
  fresh.seen.Begin(Printer::Of(record), progress);
  events_.push_back(std::move(fresh));
  return events_.size() - 1;
}

void AssertTable::AddThreads(const Record& record, Event& event) {
  NumberSet* mapped = nullptr;
  if (record.block >= 0) {
    event.highest_block = std::max(event.highest_block, BlockX(record.block));
    if (blocks_ < kMostBlocks && event.blocks.insert(record.block).second) ++blocks_;
    if (event.thread_map.size() < kMappedBlocks || event.thread_map.contains(record.block))
      mapped = &event.thread_map[record.block];
  }
  if (record.thread < 0) return;
  const int end = std::min(record.thread + static_cast<int>(record.count), kMostThreads);
  event.threads.AddRange(record.thread, end);
  if (mapped != nullptr) mapped->AddRange(record.thread, end);
}

void AssertTable::CopyTo(Run& run, const Redactor& redactor, const SequelTracker& sequels,
                         bool tasks_are_ranks, std::vector<std::string>& limits_hit) const {
  run.assertion_lines = lines_;
  for (const Event& event : events_) {
    AssertEvent& kept = run.asserts.emplace_back();
    kept.sequel = sequels.SequelOf(run.asserts.size() - 1);
    kept.file = redactor.Safe(event.file, kLongestField);
    kept.line = event.line;
    kept.kernel = redactor.Safe(event.kernel, kLongestField);
    kept.condition = redactor.Safe(event.condition, kLongestField);
    event.seen.CopyTo(kept, redactor, tasks_are_ranks, nullptr);
    kept.blocks = static_cast<int64_t>(event.blocks.size());
    kept.highest_block = event.highest_block;
    kept.threads = event.threads;
    kept.thread_map = event.thread_map;
    kept.flood = event.flood.Build();
  }
  if (std::ranges::any_of(run.asserts, [](const AssertEvent& it) {
        return it.flood.capped || it.flood.shortened;
      })) {
    limits_hit.emplace_back("the flood is too large to keep whole: only a part of it was decoded");
  }
  if (dropped_lines_ > 0) {
    limits_hit.push_back("only the first " + Counted(kMostEvents, "different assertion") +
                         " are listed; " + Counted(dropped_lines_, "line") +
                         " of later ones were only counted");
  }
  if (blocks_ == kMostBlocks) {
    limits_hit.push_back("only the first " + Counted(kMostBlocks, "block") + " were told apart");
  }
}

}  // namespace cudawhy
