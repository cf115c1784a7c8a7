// docs/report.schema.json describes every field. Fields may be added, but never changed or removed.

#include <cmath>
#include <nlohmann/json.hpp>

#include "render/formats.h"

namespace cudawhy {
namespace {

using ReportJson = nlohmann::ordered_json;

constexpr int kReportSchema = 1;

template <typename T>
ReportJson ValueOrNull(const std::optional<T>& value) {
  return value ? ReportJson(*value) : ReportJson();
}

template <typename T>
ReportJson JsonList(const std::vector<T>& items, ReportJson (*convert)(const T&)) {
  ReportJson list = ReportJson::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

ReportJson TextOrNull(const std::string& text) {
  return text.empty() ? ReportJson() : ReportJson(text);
}

// Rounds down, so that probabilities never sum to over 1.
double FourPlaces(double probability) {
  return std::floor(probability * 1e4 + 1e-9) / 1e4;
}

// The place's fields, followed by `more`.
ReportJson PlaceJson(const Place& place, const ReportJson& more) {
  ReportJson json = {{"file", place.file}, {"line", place.line}};
  if (place.cell > 0) json["cell"] = place.cell;
  json["source"] = NameOf(place.source);
  json.update(more);
  return json;
}

ReportJson EvidenceJson(const Evidence& evidence) {
  return PlaceJson(evidence.place, {{"column", evidence.place.column},
                                    {"text", evidence.text},
                                    {"why", evidence.why},
                                    {"before", evidence.before},
                                    {"after", evidence.after}});
}

ReportJson EditJson(const std::optional<Edit>& edit) {
  if (!edit) return {};
  return PlaceJson(edit->place, {{"code", edit->code}, {"changed", TextOrNull(edit->changed)}});
}

ReportJson LaunchJson(const std::optional<Launch>& launch) {
  if (!launch) return {};
  return PlaceJson(launch->place, {{"code", launch->code},
                                   {"sure", launch->sure},
                                   {"in_traceback", launch->in_traceback},
                                   {"note", launch->note},
                                   {"first_source_line", launch->source.first_line},
                                   {"source_lines", launch->source.lines}});
}

ReportJson RunJson(const PlaceRun& run) {
  return {run.first, run.last};
}

ReportJson PositionsJson(const BadPositions& bad) {
  return {{"count", bad.count},
          {"runs", JsonList(bad.runs, RunJson)},
          {"shortened", bad.shortened},
          {"row_length", bad.row_length},
          {"meaning", bad.meaning}};
}

ReportJson ReadingJson(const LossReading& reading) {
  return {{"line", reading.line}, {"text", reading.text}, {"value", ValueOrNull(reading.value)}};
}

ReportJson LossesJson(const Losses& losses) {
  return {{"file", losses.file},
          {"name", losses.name},
          {"readings", JsonList(losses.readings, ReadingJson)}};
}

ReportJson SampleJson(const std::optional<ReportedSample>& sample) {
  if (!sample) return {};
  return {{"index", ValueOrNull(sample->index)}, {"name", sample->name}};
}

ReportJson NanOriginJson(const std::optional<NanOrigin>& origin) {
  if (!origin) return {};
  return PlaceJson(origin->place, {{"code", origin->code},
                                   {"phase", NameOf(origin->phase)},
                                   {"op", TextOrNull(origin->op)},
                                   {"module", TextOrNull(origin->module)},
                                   {"step", ValueOrNull(origin->step)},
                                   {"rank", ValueOrNull(origin->rank)}});
}

ReportJson FactorJson(const RankingFactor& factor) {
  return {{"clue", factor.clue},
          {"feature", TextOrNull(factor.feature)},
          {"ratio", factor.ratio},
          {"counted", factor.counted}};
}

ReportJson CauseJson(const RankedCause& cause) {
  return {{"id", cause.id},
          {"probability", FourPlaces(cause.probability)},
          {"likelihood", NameOf(cause.likelihood)},
          {"proven", cause.proven},
          {"title", cause.title},
          {"explanation", cause.explanation},
          {"evidence", JsonList(cause.evidence, EvidenceJson)},
          {"check", cause.check},
          {"fixes", cause.fixes},
          {"edit", EditJson(cause.edit)},
          {"owner", NameOf(cause.owner)},
          {"sources", cause.sources},
          {"prior", FourPlaces(cause.prior)},
          {"factors", JsonList(cause.factors, FactorJson)}};
}

ReportJson NumberJson(const std::optional<ReportedNumber>& number) {
  if (!number) return {};
  const bool whole = number->value == std::floor(number->value);
  return PlaceJson(number->place, {{"value", whole ? ReportJson(std::llround(number->value))
                                                   : ReportJson(number->value)},
                                   {"what", number->what}});
}

ReportJson BlockJson(const BlockThreads& block) {
  return {{"block", block.block}, {"y", block.y}, {"z", block.z}, {"threads", block.threads}};
}

ReportJson AssertJson(const ReportedAssert& assertion) {
  return {{"file", assertion.file},
          {"line", assertion.line},
          {"kernel", assertion.kernel},
          {"condition", assertion.condition},
          {"count", assertion.count},
          {"log_file", assertion.log_file},
          {"first_log_line", assertion.first_log_line},
          {"last_log_line", assertion.last_log_line},
          {"ranks", assertion.ranks},
          {"blocks", assertion.blocks},
          {"threads", assertion.threads},
          {"thread_map", JsonList(assertion.thread_map, BlockJson)}};
}

ReportJson OriginJson(const Origin& origin) {
  return {{"rank", ValueOrNull(origin.rank)},
          {"host", ValueOrNull(origin.host)},
          {"gpu", ValueOrNull(origin.gpu)},
          {"inferred", origin.inferred}};
}

ReportJson JobJson(const JobFacts& job) {
  return {{"id", TextOrNull(job.id)},
          {"name", TextOrNull(job.name)},
          {"user", TextOrNull(job.user)},
          {"account", TextOrNull(job.account)},
          {"partition", TextOrNull(job.partition)},
          {"nodes", TextOrNull(job.nodes)},
          {"gpus", ValueOrNull(job.gpus)},
          {"elapsed_seconds", ValueOrNull(job.elapsed_seconds)},
          {"ended_at", ValueOrNull(job.ended_at)},
          {"state", TextOrNull(job.state)}};
}

ReportJson FrameJson(const ReportedFrame& frame) {
  return {{"file", frame.file}, {"line", frame.line},       {"function", frame.function},
          {"code", frame.code}, {"library", frame.library}, {"log_line", frame.log_line}};
}

ReportJson TracebackJson(const ReportedTraceback& traceback) {
  return {{"log_file", traceback.log_file},
          {"exception", traceback.exception},
          {"frames", JsonList(traceback.frames, FrameJson)},
          {"user_frame", ValueOrNull(traceback.user_frame)},
          {"trust", NameOf(traceback.trust)},
          {"trust_reason", traceback.trust_reason},
          {"count", traceback.count}};
}

ReportJson EventJson(const StoryEvent& event) {
  return {{"role", NameOf(event.role)},
          {"kind", NameOf(event.kind)},
          {"summary", event.summary},
          {"time", event.time},
          {"count", event.count},
          {"ranks", event.ranks},
          {"evidence", EvidenceJson(event.evidence)},
          {"routine", event.routine}};
}

ReportJson InputJson(const InputSummary& input) {
  return {{"name", input.name}, {"bytes", input.bytes}, {"lines", input.lines}};
}

// Indented, but with each list of numbers on one line: a flood has thousands of thread numbers.
void AppendIndented(const ReportJson& json, size_t depth, std::string& out) {
  if (!json.is_structured() || json.empty() || (json.is_array() && json.front().is_number())) {
    out += json.dump(-1, ' ', false, ReportJson::error_handler_t::replace);
    return;
  }
  out += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    out += item == json.begin() ? "\n" : ",\n";
    out.append(2 * (depth + 1), ' ');
    if (json.is_object()) out += '"' + item.key() + "\": ";
    AppendIndented(*item, depth + 1, out);
  }
  out += '\n';
  out.append(2 * depth, ' ');
  out += json.is_array() ? ']' : '}';
}

}  // namespace

std::string RenderJson(const Report& report) {
  const ReportJson json = {
      {"schema", kReportSchema},
      {"failure", NameOf(report.failure)},
      {"fault", report.fault},
      {"headline", report.headline},
      {"what_failed", report.what_failed},
      {"in_doubt", report.in_doubt},
      {"fingerprint", report.fingerprint},
      {"job", report.job ? JobJson(*report.job) : ReportJson()},
      {"private", report.is_private},
      {"origin", report.origin ? OriginJson(*report.origin) : ReportJson()},
      {"assertion_lines", report.assertion_lines},
      {"limits_hit", report.limits_hit},
      {"asserts", JsonList(report.asserts, AssertJson)},
      {"launch", LaunchJson(report.launch)},
      {"bound", NumberJson(report.bound)},
      {"value", NumberJson(report.value)},
      {"sample", SampleJson(report.sample)},
      {"nan_origin", NanOriginJson(report.nan_origin)},
      {"bad_positions", report.bad_positions ? PositionsJson(*report.bad_positions) : ReportJson()},
      {"losses", report.losses ? LossesJson(*report.losses) : ReportJson()},
      {"causes", JsonList(report.causes, CauseJson)},
      {"decided", report.decided},
      {"next_check", report.next_check},
      {"probe_helps", report.probe_helps},
      {"traceback", report.traceback ? TracebackJson(*report.traceback) : ReportJson()},
      {"when",
       {{"phase", NameOf(report.when.phase)},
        {"step", ValueOrNull(report.when.step)},
        {"step_failed", report.when.step_failed},
        {"epoch", ValueOrNull(report.when.epoch)}}},
      {"ranks",
       {{"world_size", report.ranks.world_size},
        {"world_size_stated", report.ranks.size_stated},
        {"failed", report.ranks.failed},
        {"waiting", report.ranks.waiting},
        {"silent", report.ranks.silent}}},
      {"ranks_summary", report.ranks_summary},
      {"story", JsonList(report.story, EventJson)},
      {"owner", NameOf(report.owner)},
      {"retry_helps", ValueOrNull(report.retry_helps)},
      {"outlook", report.outlook},
      {"notes", report.notes},
      {"warnings", report.warnings},
      {"inputs", JsonList(report.inputs, InputJson)},
      {"pattern_set", report.pattern_set}};
  std::string out;
  AppendIndented(json, 0, out);
  return out + "\n";
}

}  // namespace cudawhy
