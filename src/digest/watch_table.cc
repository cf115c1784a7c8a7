#include "digest/watch_table.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "parse/watch_line.h"

namespace cudawhy {
namespace {

constexpr std::string_view kRecordFormat = "2";

// Eight ranks' worth of the recorder's, in at most 10 MiB.
constexpr size_t kMostWatchRecords = 256;
constexpr size_t kMostWatchFields = 128;
constexpr size_t kLongestWatchText = 240;
constexpr size_t kMostNotices = 8;

// {"at": {"line": 3}} gives "at.line". Lists, and objects that lie deeper than a place in an
// origin, belong to no field that is known yet.
void AddWatchFields(const nlohmann::json& object, const std::string& prefix, int depth,
                    std::vector<WatchField>& fields) {
  for (auto item = object.begin(); item != object.end(); ++item) {
    const std::string name = Abbreviate(prefix + item.key(), kLongestWatchText / 4);
    if (item->is_object() && depth < 2) AddWatchFields(*item, name + ".", depth + 1, fields);
    if (!(item->is_string() || item->is_number()) || fields.size() == kMostWatchFields ||
        std::ranges::count(fields, name, &WatchField::name) > 0) {
      continue;
    }
    fields.push_back({name, item->is_string() ? item->get<std::string>() : item->dump()});
  }
}

}  // namespace

void WatchTable::Add(std::string_view text, int64_t line) {
  const std::optional<WatchLine> found = FindWatchLine(text);
  if (!found) return;
  if (found->kind == WatchLine::Kind::kNotice) {
    AddNotice(TrimRight(found->text));
  } else if (found->version == kRecordFormat) {
    AddRecord(found->text, line);
  } else {
    too_new_ = true;
  }
}

void WatchTable::AddNotice(std::string_view text) {
  if (notices_.size() < kMostNotices && std::ranges::count(notices_, text) == 0)
    notices_.emplace_back(text);
}

void WatchTable::AddRecord(std::string_view json, int64_t line) {
  const nlohmann::json object = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object() || !object["id"].is_string()) {
    damaged_ = true;
    return;
  }
  const auto& id = object["id"].get_ref<const std::string&>();
  auto record = std::ranges::find(records_, id, &WatchRecord::id);
  if (record == records_.end()) {
    overflowed_ = records_.size() == kMostWatchRecords;
    if (overflowed_) return;
    record = records_.insert(record, {id, line});
  }
  AddWatchFields(object, "", 0, record->fields);
}

void WatchTable::Append(WatchTable later) {
  for (WatchRecord& record : later.records_) {
    overflowed_ = overflowed_ || records_.size() == kMostWatchRecords;
    if (!overflowed_) records_.push_back(std::move(record));
  }
  for (const std::string& notice : later.notices_) AddNotice(notice);
  damaged_ = damaged_ || later.damaged_;
  too_new_ = too_new_ || later.too_new_;
}

void WatchTable::CopyTo(Run& run, const Redactor& redactor,
                        std::vector<std::string>& limits_hit) const {
  const auto safe = [&](const std::string& text) { return redactor.Safe(text, kLongestWatchText); };
  for (const WatchRecord& record : records_) {
    WatchRecord& copy = run.records.emplace_back(WatchRecord{safe(record.id), record.line});
    for (const auto& [name, value] : record.fields)
      copy.fields.push_back({safe(name), safe(value)});
  }
  for (const std::string& notice : notices_) run.notices.push_back(safe(notice));
  if (damaged_) run.notices.emplace_back("a line of a record is cut or damaged, and was not read");
  if (too_new_)
    run.notices.emplace_back("a record is in a later format: upgrade cudawhy to read it");
  if (overflowed_)
    limits_hit.push_back("only the first " + Counted(kMostWatchRecords, "record") + " were kept");
}

}  // namespace cudawhy
