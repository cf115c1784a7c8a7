// Two printings are one error if they agree in the exception's name, the fault, the frames and
// whether they were only logged. The message does not count, since it holds ranks and sizes. So
// 4,096 ranks that print one traceback make one entry, with a count and a set of ranks.

#include "digest/error_table.h"

#include <algorithm>
#include <tuple>

#include "base/hash.h"
#include "base/text.h"
#include "patterns/frames.h"

namespace cudawhy {

namespace {

// The factors keep the parts apart: `logged` has the lowest bit to itself, beside `fault`.
// Relayed news comes in several wordings, of which one may name the node.
uint64_t KeyOf(const ErrorPrinting& printing, uint16_t fault, bool relayed) {
  return (relayed ? 5 * Hash(Folded(printing.record->text)) : 0) +
         Hash(printing.exception.substr(0, printing.name_size)) + 2 * uint64_t{fault} +
         (printing.logged ? 1 : 0) +
         (printing.frames != nullptr ? 3 * Hash(printing.frames->Bytes()) : 0);
}

// A call or an assignment, as opposed to a sentence or a logger's line.
bool ReadsAsCode(std::string_view text) {
  text = TrimRight(text.substr(0, text.find(" # ")));
  if (text.starts_with("assert ") || text.starts_with("return ")) return true;
  const size_t bracket = text.find_first_of("([");
  if (bracket == 0 || bracket == std::string_view::npos || !IsWordChar(text[0]) ||
      IsDigit(text[0]) || Contains(text.substr(0, bracket), ':'))
    return false;
  return Contains(text, " = ") ||
         (IsWordChar(text[bracket - 1]) && !IsUpper(text[0]) && Contains(")](,", text.back()));
}

// People paste an error with only the source line above it, or with the tail of its header too.
std::vector<Frame> LoneSourceLine(const Quote& error) {
  constexpr std::string_view kBeforeFunction = ", in ";
  for (size_t i = error.before.size(); i-- > 0;) {
    const std::string_view code = Trim(error.before[i]);
    if (code.find_first_not_of("^~ ") == std::string_view::npos) continue;
    if (!ReadsAsCode(code)) break;
    const int64_t line = error.line - static_cast<int64_t>(error.before.size() - i);
    const size_t in = i > 0 && Contains(error.before[i - 1], "line ")
                          ? error.before[i - 1].rfind(kBeforeFunction)
                          : std::string::npos;
    return {{.function = in == std::string::npos
                             ? ""
                             : error.before[i - 1].substr(in + kBeforeFunction.size()),
             .code = std::string(code),
             .log_line = line,
             .code_log_line = line}};
  }
  return {};
}

}  // namespace

ErrorTable::Entry* ErrorTable::Find(uint64_t key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &entries_[found->second];
}

ErrorTable::Entry& ErrorTable::Add(const ErrorPrinting& printing, const PlacedBlock& block,
                                   const Progress& progress, SequelTracker& sequels) {
  const uint16_t fault = printing.record != nullptr ? printing.record->index : kNoFault;
  const uint64_t key =
      KeyOf(printing, fault, fault != kNoFault && patterns_->faults[fault].relayed);

  Entry* entry = Find(key);
  // An error that comes back after the job outlived it is told by its latest outbreak.
  if (entry == nullptr || (progress.lines > entry->progress_at_last && !sequels.Stands(key))) {
    if (entry == nullptr) entry = &NewEntry(key, sequels);
    entry->fault = fault;
    entry->exception = printing.exception;
    entry->cut_off = printing.record == nullptr;
    entry->headed = printing.headed;
    entry->logged = printing.logged;
    if (printing.frames != nullptr) entry->frames = *printing.frames;
    if (printing.record != nullptr) {
      block.Take(*printing.record, entry->seen.first);
    } else {
      const Frame last = entry->frames.Innermost();
      entry->seen.first = {last.log_line, 1, DescribeFrame(last.file, last.line, last.function)};
    }
    if (!entry->frames.Empty()) {
      const Frame top = entry->frames.Outermost();
      if (entry->seen.count == 0) {
        entry->program = Folded(top.file);
        entry->handler = top.file + ":" + std::to_string(top.line);
        entry->at_start_up = entry->frames.AnyCallIs(MarkerType::kStartUp, *patterns_);
        entry->at_wrap_up = entry->frames.AnyCallIs(MarkerType::kWrapUp, *patterns_);
      }
      entry->uncaught =
          MatchesFrameMarker(*patterns_, MarkerType::kEntry, top.file, top.function) &&
          !MatchesFrameMarker(*patterns_, MarkerType::kBystander, top.file, top.function);
    }
    entry->seen.Begin(printing.printer, progress);
  }
  entry->progress_at_last = progress.lines;
  entry->seen.Add(
      printing.printer, 1,
      printing.record != nullptr ? block.LineOf(*printing.record) : entry->seen.first.line);
  return *entry;
}

ErrorTable::Entry& ErrorTable::NewEntry(uint64_t key, SequelTracker& sequels) {
  size_t slot = entries_.size();
  if (slot < kMostErrors) {
    entries_.emplace_back();
  } else {
    // The least telling makes way: a harmless one, else the latest that repeats an earlier's fault.
    const auto worth = [&](const Entry& entry) {
      const bool passed = entry.cut_off || !sequels.Stands(entry.key);
      const bool repeats = std::any_of(entries_.begin(), entries_.end(), [&](const Entry& other) {
        return other.fault == entry.fault && other.seen.first.line < entry.seen.first.line;
      });
      return std::tuple(!passed, !repeats, -entry.seen.first.line);
    };
    slot = 0;
    auto least = worth(entries_[0]);
    for (size_t i = 1; i < entries_.size(); ++i) {
      if (const auto value = worth(entries_[i]); value <= least)
        std::tie(slot, least) = std::pair(i, value);
    }
    dropped_ += entries_[slot].seen.count;
    by_key_.erase(entries_[slot].key);
    sequels.Forget(entries_[slot].key);
    entries_[slot] = {};
  }
  by_key_[key] = slot;
  entries_[slot].key = key;
  return entries_[slot];
}

void ErrorTable::Append(ErrorTable later, int64_t progress_lines_before, SequelTracker& sequels) {
  dropped_ += later.dropped_;
  for (Entry& entry : later.entries_) {
    entry.progress_at_last += progress_lines_before;
    if (Entry* known = Find(entry.key)) {
      known->seen.count += entry.seen.count;
      known->seen.ranks.AddAll(entry.seen.ranks);
      known->seen.last_line = entry.seen.last_line;
      known->progress_at_last = entry.progress_at_last;
    } else {
      Entry& slot = NewEntry(entry.key, sequels);
      slot = std::move(entry);
    }
  }
}

void ErrorTable::CopyTo(Run& run, const Redactor& redactor, const SequelTracker& sequels,
                        bool tasks_are_ranks, std::vector<std::string>& limits_hit) const {
  bool shortened = false;
  for (const Entry& entry : entries_) {
    ErrorEvent& kept = run.errors.emplace_back();
    const Regex* focus = entry.fault == kNoFault ? nullptr : &patterns_->faults[entry.fault].line;
    entry.seen.CopyTo(kept, redactor, tasks_are_ranks, focus);
    kept.exception = redactor.Safe(TrimRight(entry.exception), kLongestQuote);
    kept.frames = entry.frames.Frames(redactor);
    if (kept.frames.empty() && TrimLeft(kept.first.text).starts_with(kept.exception) &&
        !kept.exception.empty())
      kept.frames = LoneSourceLine(kept.first);
    kept.cut_off = entry.cut_off;
    kept.headed = entry.headed;
    kept.uncaught = entry.uncaught;
    kept.logged = entry.logged;
    kept.sequel = sequels.SequelOf(entry.key);
    kept.progress_after = run.progress_lines - entry.progress_at_last;
    shortened = shortened || entry.frames.Shortened();
  }
  std::stable_sort(run.errors.begin(), run.errors.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first.line, a.first.column) < std::pair(b.first.line, b.first.column);
  });
  if (dropped_ > 0) {
    limits_hit.push_back("only " + Counted(kMostErrors, "different error") +
                         " were kept, among them the first of each kind and the last; " +
                         WithThousands(dropped_) + " more were dropped");
  }
  if (shortened) limits_hit.emplace_back("a traceback over 32 KiB lost frames from its middle");
}

}  // namespace cudawhy
