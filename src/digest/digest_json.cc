// Writing and reading both walk the structs by digest_json_fields.h, so neither names a field.
//
// A digest that is read may come from anyone, and the rest of the program trusts a Digest. So the
// reader restores all that the Digester promises: strings are printable, numbers lie in ranges in
// which no later sum can overflow, and a short text cannot unpack into a huge struct. For example,
// the 13 bytes [[0, 131071]] are a bitmap of 16 KiB, and are charged as such.

#include "digest/digest_json.h"

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "digest/digest_json_fields.h"
#include "digest/digest_json_lines.h"

namespace cudawhy {
namespace digest_json {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxStringBytes = 64 << 10;  // Far above the longest quote that is ever written.
constexpr int64_t kMaxValues = 8'000'000;  // Of one document; bounds the memory of its parse tree.

template <typename T>
concept Scalar = std::integral<T> || std::same_as<T, std::string>;
template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;
template <typename T>
concept Map = requires {
  typename T::mapped_type;
};

// Inclusive ranges, as [[0, 2], [4, 4]].
Json ToJson(const NumberSet& set) {
  return set.Ranges();
}

template <typename T>
Json ToJson(const T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(ToJson(item));
    return list;
  } else if constexpr (Map<T>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[std::to_string(key)] = ToJson(item);
    return object;
  } else {
    Json object = Json::object();
    const T defaults;
    Fields(value, [&](const char* name, const auto& field, Bounds /*bounds*/ = {}) {
      object[name] = ToJson(field);
    });
    Fields(defaults, [&](const char* name, const auto& field, Bounds /*bounds*/ = {}) {
      if (object[name] == ToJson(field)) object.erase(name);
    });
    return object;
  }
}

// Release 0.1 kept only how many progress lines followed an error, and took two as a sign of work.
void DeriveSequels(Run& run) {
  for (ErrorEvent& error : run.errors) {
    Sequel& sequel = error.sequel;
    sequel.stepped = error.progress_after >= 2;
    sequel.resumed = sequel.job_resumed = sequel.stepped && error.progress_before > 0;
    sequel.finished = sequel.stepped && run.finish.line > error.last_line;
    sequel.completed = sequel.finished && sequel.resumed;
  }
  run.has_sequels = true;
}

// Reads the documents of one stream, which share its budgets.
class Reader {
 public:
  explicit Reader(size_t most_loaded_bytes) : most_loaded_bytes_(most_loaded_bytes) {}

  Digest ReadDocument(const std::string& text) {
    const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
    if (std::count_if(text.begin(), text.end(), starts_value) > kMaxValues) {
      throw UserError("a digest holds over " + Counted(kMaxValues, "value") +
                      ": digest fewer files at a time");
    }
    const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object()) throw UserError("the digest is damaged: it is cut short or not JSON");
    Digest digest;
    Read(json, digest, {});
    for (FileDigest& file : digest.files) {
      if (!file.run.has_sequels) DeriveSequels(file.run);
    }
    return digest;
  }

 private:
  void Require(bool holds, std::string_view expectation) const {
    if (holds) return;
    std::string path;
    for (const char* name : path_) path.append(path.empty() ? "" : ".").append(name);
    throw UserError("the digest is damaged: " + path + " must be " + std::string(expectation));
  }

  // A few bytes of JSON can stand for a large struct or bitmap.
  void Spend(size_t bytes) {
    loaded_bytes_ += bytes;
    if (loaded_bytes_ > most_loaded_bytes_)
      throw UserError("the digests need over " +
                      Counted(static_cast<int64_t>(most_loaded_bytes_), "byte") + " of memory");
  }

  void Read(const Json& json, bool& flag, Bounds /*bounds*/) const {
    Require(json.is_boolean(), "true or false");
    flag = json.get<bool>();
  }

  void Read(const Json& json, std::string& text, Bounds /*bounds*/) const {
    Require(json.is_string(), "a string");
    const auto& raw = json.get_ref<const std::string&>();
    Require(raw.size() <= kMaxStringBytes, "at most 64 KiB");
    text = Printable(raw);
  }

  void Read(const Json& json, NumberSet& set, Bounds /*bounds*/) {
    constexpr Bounds kMember{.highest = NumberSet::kLimit - 1};
    Require(json.is_array(), "a list of ranges");
    int last = -1;
    for (const Json& range : json) {
      Require(range.is_array() && range.size() == 2, "a list of ranges");
      int first = 0;
      Read(range[0], first, {.lowest = last + 1, .highest = kMember.highest});
      Read(range[1], last, {.lowest = first, .highest = kMember.highest});
      Spend(static_cast<size_t>(last - first));  // Bounds the time too.
      for (int member = first; member <= last; ++member) set.Add(member);
    }
    Spend(static_cast<size_t>(last + 1) / 8);
  }

  template <std::signed_integral T>
  void Read(const Json& json, T& number, Bounds bounds) {
    Require(json.is_number_integer(), "a whole number");
    const auto value = json.get<int64_t>();
    const bool wrapped = json.is_number_unsigned() && value < 0;
    Require(!wrapped && value >= bounds.lowest && std::in_range<T>(value) &&
                value <= bounds.highest - (bounds.summed ? total_count_ : 0),
            "in range");
    if (bounds.summed) total_count_ += value;
    number = static_cast<T>(value);
  }

  template <List T>
  void Read(const Json& json, T& list, Bounds bounds) {
    Require(json.is_array(), "a list");
    Spend(json.size() * sizeof(typename T::value_type));
    list.reserve(json.size());
    for (const Json& item : json) Read(item, list.emplace_back(), bounds);
  }

  template <Map T>
  void Read(const Json& json, T& map, Bounds bounds) {
    Require(json.is_object(), "an object");
    Spend(json.size() * 2 * sizeof(typename T::value_type));
    for (auto item = json.begin(); item != json.end(); ++item) {
      const int64_t key = ParseInteger(item.key()).value_or(kNoRank - 1);
      Require(key >= kNoRank && std::in_range<typename T::key_type>(key), "keyed by number");
      Read(item.value(), map[static_cast<typename T::key_type>(key)], bounds);
    }
  }

  template <typename T>
  requires std::is_aggregate_v<T>
  void Read(const Json& json, T& record, Bounds /*bounds*/) {
    Require(json.is_object(), "an object");
    Fields(record, [this, &json](const char* name, auto& field, Bounds bounds = {}) {
      const auto found = json.find(name);
      if (found == json.end()) return;
      path_.push_back(name);
      this->Read(*found, field, bounds);
      path_.pop_back();
    });
  }

  std::vector<const char*> path_;
  size_t most_loaded_bytes_;
  size_t loaded_bytes_ = 0;
  int64_t total_count_ = 0;
};

std::string JoinSetNames(std::string_view left, std::string_view right) {
  constexpr size_t kMaxNames = 8;  // They are only ever shown, in one warning.
  std::set<std::string_view> names;
  for (std::string_view list : {left, right}) {
    while (!list.empty()) {
      const size_t end = std::min(list.find(','), list.size());
      names.insert(Trim(list.substr(0, end)));
      list.remove_prefix(std::min(end + 1, list.size()));
    }
  }
  while (names.size() > kMaxNames) names.erase(std::prev(names.end()));
  std::string joined;
  for (const std::string_view name : names) joined.append(joined.empty() ? "" : ", ").append(name);
  return joined;
}

}  // namespace
}  // namespace digest_json

Digest ParseDigest(std::string_view stream, size_t most_loaded_bytes) {
  if (stream.size() > kMaxDigestBytes) throw UserError(kDigestsTooLarge);
  const digest_json::JoinedLines joined = digest_json::JoinLines(stream);
  if (joined.documents.empty()) throw UserError("this is not a cudawhy digest");
  digest_json::Reader reader(most_loaded_bytes);
  Digest merged;
  for (const std::string& text : joined.documents) MergeDigest(reader.ReadDocument(text), merged);
  if (joined.stray_lines > 0 && !merged.files.empty()) {
    merged.files.front().warnings.push_back(
        "Ignored " + Counted(joined.stray_lines, "line") +
        " of other text among the digests; a node may have failed to make its own.");
  }
  return merged;
}

std::string WriteDigest(const Digest& digest) {
  return digest_json::CutIntoLines(digest_json::ToJson(digest).dump(
      -1, ' ', /*ensure_ascii=*/true, digest_json::Json::error_handler_t::replace));
}

void MergeDigest(Digest from, Digest& into) {
  if (into.pattern_set.empty()) {
    into.pattern_set = std::move(from.pattern_set);
  } else if (into.pattern_set != from.pattern_set) {
    into.pattern_set = digest_json::JoinSetNames(into.pattern_set, from.pattern_set);
  }
  std::move(from.files.begin(), from.files.end(), std::back_inserter(into.files));
}

}  // namespace cudawhy
