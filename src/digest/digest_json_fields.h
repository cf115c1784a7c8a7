#pragma once

// The JSON name and the allowed values of every field of a digest, once for reading and writing.
// Within a format version, fields are only ever added: a reader skips names that it does not know,
// and a field that is left out has its default.

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "digest/digest.h"

namespace cudawhy::digest_json {

struct Bounds {
  int64_t lowest = 0;
  int64_t highest = std::numeric_limits<int64_t>::max();
  bool summed = false;  // The total over a stream must also stay below `highest`.
};

// No real log comes near 2^52, and sums of such numbers stay far from overflowing.
constexpr Bounds kPosition{.highest = int64_t{1} << 52};
constexpr Bounds kCount{.highest = int64_t{1} << 52, .summed = true};
constexpr Bounds kOptional{.lowest = -1};
constexpr Bounds kBlock{.highest = std::numeric_limits<int32_t>::max()};
constexpr Bounds kWorldSize{.highest = NumberSet::kLimit};

template <typename T, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

// Each calls `visit(name, field)` or `visit(name, field, bounds)` for every field.

void Fields(MaybeConst<Quote> auto& quote, auto&& visit) {
  visit("line", quote.line, kPosition);
  visit("column", quote.column, kPosition);
  visit("text", quote.text);
  visit("before", quote.before);
  visit("after", quote.after);
}

void Fields(MaybeConst<Sequel> auto& sequel, auto&& visit) {
  visit("stepped", sequel.stepped);
  visit("resumed", sequel.resumed);
  visit("job_resumed", sequel.job_resumed);
  visit("finished", sequel.finished);
  visit("completed", sequel.completed);
  visit("superseded", sequel.superseded);
  visit("routine", sequel.routine);
  visit("ended", sequel.ended);
  visit("exited", sequel.exited);
}

void Fields(MaybeConst<Stripe> auto& stripe, auto&& visit) {
  visit("first", stripe.first_block, kBlock);
  visit("last", stripe.last_block, kBlock);
  visit("threads", stripe.threads);
}

void Fields(MaybeConst<Flood> auto& flood, auto&& visit) {
  visit("stripes", flood.stripes);
  visit("overlaid", flood.overlaid);
  visit("capped", flood.capped);
  visit("shortened", flood.shortened);
}

void Fields(MaybeConst<AssertEvent> auto& event, auto&& visit) {
  visit("file", event.file);
  visit("line", event.line);
  visit("kernel", event.kernel);
  visit("condition", event.condition);
  visit("count", event.count, kCount);
  visit("first", event.first);
  visit("last_line", event.last_line, kPosition);
  visit("first_rank", event.first_rank, kOptional);
  visit("ranks", event.ranks);
  visit("host", event.host);
  visit("blocks", event.blocks, kCount);
  visit("highest_block", event.highest_block, kOptional);
  visit("threads", event.threads);
  visit("thread_map", event.thread_map);
  visit("flood", event.flood);
  visit("progress", event.progress);
  visit("progress_before", event.progress_before, kPosition);
  visit("sequel", event.sequel);
}

void Fields(MaybeConst<Frame> auto& frame, auto&& visit) {
  visit("file", frame.file);
  visit("line", frame.line);
  visit("function", frame.function);
  visit("code", frame.code);
  visit("log_line", frame.log_line, kPosition);
  visit("code_log_line", frame.code_log_line, kPosition);
}

void Fields(MaybeConst<ErrorEvent> auto& event, auto&& visit) {
  visit("first", event.first);
  visit("exception", event.exception);
  visit("frames", event.frames);
  visit("cut_off", event.cut_off);
  visit("headed", event.headed);
  visit("uncaught", event.uncaught);
  visit("logged", event.logged);
  visit("count", event.count, kCount);
  visit("last_line", event.last_line, kPosition);
  visit("progress_after", event.progress_after, kCount);
  visit("first_rank", event.first_rank, kOptional);
  visit("ranks", event.ranks);
  visit("host", event.host);
  visit("progress", event.progress);
  visit("progress_before", event.progress_before, kPosition);
  visit("sequel", event.sequel);
}

void Fields(MaybeConst<RankPlace> auto& place, auto&& visit) {
  visit("host", place.host);
  visit("gpu", place.gpu, kOptional);
}

void Fields(MaybeConst<WatchField> auto& field, auto&& visit) {
  visit("name", field.name);
  visit("value", field.value);
}

void Fields(MaybeConst<WatchRecord> auto& record, auto&& visit) {
  visit("id", record.id);
  visit("line", record.line, kPosition);
  visit("fields", record.fields);
}

void Fields(MaybeConst<Run> auto& run, auto&& visit) {
  visit("first_line", run.first_line, kPosition);
  visit("assertion_lines", run.assertion_lines, kCount);
  visit("asserts", run.asserts);
  visit("errors", run.errors);
  visit("notes", run.notes);
  visit("readings", run.readings);
  visit("records", run.records);
  visit("notices", run.notices);
  visit("progress_lines", run.progress_lines, kCount);
  visit("last_progress", run.last_progress);
  visit("has_sequels", run.has_sequels);
  visit("finish", run.finish);
  visit("world_size", run.world_size, kWorldSize);
  visit("places", run.places);
  visit("nodes", run.nodes);
}

void Fields(MaybeConst<EarlierRun> auto& run, auto&& visit) {
  visit("first_line", run.first_line, kPosition);
  visit("last_line", run.last_line, kPosition);
  visit("failure", run.failure);
}

void Fields(MaybeConst<FileDigest> auto& file, auto&& visit) {
  visit("name", file.name);
  visit("bytes", file.bytes, kCount);
  visit("lines", file.lines, kCount);
  visit("blank", file.blank);
  visit("run", file.run);
  visit("earlier_run_count", file.earlier_run_count, kCount);
  visit("earlier_runs", file.earlier_runs);
  visit("limits_hit", file.limits_hit);
  visit("warnings", file.warnings);
}

void Fields(MaybeConst<Digest> auto& digest, auto&& visit) {
  visit("pattern_set", digest.pattern_set);
  visit("files", digest.files);
}

}  // namespace cudawhy::digest_json
