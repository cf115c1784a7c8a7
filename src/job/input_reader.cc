// An Unpacker turns each input into files. A file is held back until its head shows what it is,
// and is then streamed or gathered:
//
//   kUndecided  the head holds digests                kDigests    held, and parsed at its end
//               it starts as a stored report does     kReport     held whole
//               no log, of a project that was sent    kOfProject  kept for the project reader
//               no log, and from a folder or archive  kSkipped    thrown away
//               anything else                         kLog        streamed through the Digester

#include "job/input_reader.h"

#include <utility>

#include "base/text.h"
#include "digest/digest_json.h"
#include "digest/redactor.h"
#include "input/notebook.h"
#include "job/input_content.h"
#include "job/stored_report.h"

namespace cudawhy {
namespace {

constexpr size_t kStagingBytes = 64 << 10;  // What a pipe holds by default.

// Of a stranger's digest when it is loaded. A real one doubles, and a small one of a high rank has
// bitmaps of several times its size.
constexpr size_t kMostGrowth = 12;

bool IsFromFolder(InputKind kind) {
  return kind == InputKind::kFound || kind == InputKind::kSent;
}

}  // namespace

Report OpenStoredReport(const std::string& name, std::string_view text) {
  try {
    return ParseReport(text);
  } catch (const UserError& error) {
    throw BadDigest(name + ": " + error.what());
  }
}

void InputReader::BeginInput(std::string name, InputKind kind) {
  EndInput();
  input_name_ = std::move(name);
  kind_ = kind;
  gave_other_than_log_ = false;
  content_ = Content::kNoFile;
  if (kind != InputKind::kSent && kind != InputKind::kListed) {
    unpacker_.emplace(input_name_, static_cast<UnpackedFiles&>(*this));
  } else {
    BeginSentFile();
  }
}

// What its name shows to be no log is not unpacked, and does not count as a file.
void InputReader::BeginSentFile() {
  if (kind_ == InputKind::kSent && KindOfName(input_name_, patterns_.words) != NameKind::kOther) {
    unpacker_.emplace(input_name_, static_cast<UnpackedFiles&>(*this));
    return;
  }
  CarriedFiles::File file{.name = input_name_, .in_folder = true};
  if (kind_ == InputKind::kListed || !HasProjectName(input_name_)) file.bytes.reset();
  carried_.Begin(std::move(file));
  content_ = Content::kOfProject;
}

bool InputReader::HasProjectName(std::string_view path) const {
  return patterns_.words.Match(WordUse::kProjectName,
                               ComparedForm(WordUse::kProjectName, BaseName(path)));
}

void InputReader::Feed(std::string_view bytes) {
  if (bytes.empty()) return;
  if (!unpacker_ && content_ == Content::kOfProject) return carried_.Add(bytes);
  if (!unpacker_) throw std::logic_error("Job::Feed before BeginInput");
  counted_until_ = Clock::now();
  unpacker_->Write(bytes);
  CountTime();
}

std::span<char> InputReader::Space() {
  if (content_ == Content::kLog && unpacker_->Transparent() && !options_.max_reading_time)
    return space_ = digester_->Space();
  const bool in_head = content_ == Content::kUndecided && unpacker_->Transparent();
  staged_.resize(in_head ? kDigestHeadBytes : kStagingBytes);
  return space_ = staged_;
}

void InputReader::Commit(size_t bytes) {
  const std::string_view read(space_.data(), bytes);
  if (space_.data() == staged_.data()) return Feed(read);
  if (kind_ == InputKind::kJobOutput) tail_.Add(read);
  carried_.Add(read);
  digester_->Commit(bytes);
}

bool InputReader::Skipping() const {
  return unpacker_ && (unpacker_->HitLimit() || (content_ == Content::kSkipped && !member_));
}

void InputReader::CutShort(std::string warning) {
  cut_short_ = std::move(warning);
}

void InputReader::EndInput() {
  if (!unpacker_) return;
  counted_until_ = Clock::now();
  unpacker_->Close();
  if (!cut_short_.empty()) Warn(input_name_, std::exchange(cut_short_, {}));
  if (!IsFromFolder(kind_) && !last_log_ && !gave_other_than_log_)
    Warn(input_name_, "it holds no log");
  unpacker_.reset();
  last_log_.reset();
  CountTime();
}

Digest& InputReader::Digested() {
  EndInput();
  if (digester_) MergeDigest(digester_->Finish(), digest_);
  return digest_;
}

std::string InputReader::LastLineOfJobOutput() const {
  return tail_.LastLine(patterns_, options_.digest.redact);
}

// Unlike a folder's hidden log, a member cannot be named by an argument of its own.
bool InputReader::WantsMember(std::string_view path) {
  CountTime();
  const NameKind kind = KindOfName(path, patterns_.words);
  return kind == NameKind::kLog || (kind != NameKind::kOther && !IsHidden(path));
}

void InputReader::BeginFile(const std::string& name, bool member) {
  // A data set's thousands of label files are bounded as a part of the project.
  const bool data = kind_ == InputKind::kSent && !member && HasProjectName(name) &&
                    KindOfName(name, patterns_.words) != NameKind::kLog;
  if (!data) CountFile();
  carried_.End();
  file_name_ = name;
  member_ = member;
  content_ = Content::kUndecided;
}

void InputReader::AddToFile(std::string_view bytes) {
  if (content_ == Content::kSkipped) return;
  if (content_ == Content::kOfProject) return carried_.Add(bytes);
  if (content_ == Content::kLog) {
    if (kind_ == InputKind::kJobOutput) tail_.Add(bytes);
    carried_.Add(bytes);
    return digester_->Feed(bytes);
  }
  held_ += bytes;
  if (content_ == Content::kUndecided && held_.size() >= kDigestHeadBytes) Decide();
  // Past the limit, loading refuses them with the right words.
  if (content_ == Content::kDigests &&
      held_.size() > options_.max_digest_bytes.value_or(kMaxDigestBytes)) {
    LoadHeldDigests();
  }
  if (content_ == Content::kReport && held_.size() > kMaxStoredReportBytes) TakeHeldReport();
}

void InputReader::EndFile() {
  if (content_ == Content::kUndecided) Decide();
  if (content_ == Content::kDigests) LoadHeldDigests();
  if (content_ == Content::kReport) TakeHeldReport();
}

// A warning needs a file to stay with, so it gets an empty one if its own gave no log.
void InputReader::Warn(const std::string& name, std::string warning) {
  // What is no log needs none, and a digest that lost a part is refused anyway.
  if (content_ == Content::kSkipped && name == file_name_) return;
  if (!last_log_ || !(*last_log_ + "/").starts_with(name + "/")) {
    CountFile();
    BeginLog(name);
  }
  digester_->Warn(std::move(warning));
}

// The layers are counted apart, so that a log in two of them may be as long as one in none.
void InputReader::CountUnpacked(int layers, size_t bytes) {
  const int64_t limit = options_.digest.max_bytes;
  if ((unpacked_bytes_.at(layers) += static_cast<int64_t>(bytes)) > limit && limit > 0)
    throw InputTooLarge("the input is over the limit of " + Counted(limit, "byte") + " unpacked");
  CountTime();  // A few packed bytes can be a great deal of work.
}

void InputReader::CountFile() {
  if (options_.max_files && ++files_ > *options_.max_files) throw TooManyFiles();
}

void InputReader::CountTime() {
  if (!options_.max_reading_time) return;
  const Clock::time_point now = Clock::now();
  reading_time_ += now - std::exchange(counted_until_, now);
  if (reading_time_ >= *options_.max_reading_time) throw ReadingTooLong();
}

void InputReader::Decide() {
  if (HoldsDigests(held_)) {
    content_ = Content::kDigests;
    return;
  }
  if (kind_ != InputKind::kJobOutput && HoldsReport(held_)) {
    content_ = Content::kReport;
    return;
  }
  const std::string head = std::exchange(held_, {});
  const bool sent = kind_ == InputKind::kSent && !member_;
  const bool of_project =
      (sent || (!member_ && kind_ == InputKind::kNamed)) && HasProjectName(file_name_);
  const bool is_log =
      !(member_ || IsFromFolder(kind_)) || LooksLikeLog(file_name_, head, patterns_.words);
  content_ = is_log ? Content::kLog : (of_project ? Content::kOfProject : Content::kSkipped);
  if (content_ == Content::kSkipped) return;
  if (is_log) BeginLog(file_name_);
  const bool notebook = StartsNotebook(head);
  if ((notebook || of_project) && !options_.project.off)
    carried_.Begin({.name = file_name_, .notebook = notebook, .in_folder = sent});
  if (kind_ == InputKind::kJobOutput) tail_.Add("\n");
  AddToFile(head);
}

void InputReader::BeginLog(const std::string& name) {
  if (!digester_) digester_ = std::make_unique<Digester>(patterns_, options_.digest);
  digester_->BeginFile(name);
  last_log_ = name;
}

void InputReader::TakeHeldReport() {
  content_ = Content::kSkipped;
  gave_other_than_log_ = true;
  std::string text = AsUtf8(std::exchange(held_, {}));
  if (options_.on_stored_report)
    return options_.on_stored_report(file_name_, OpenStoredReport(file_name_, text));
  if (++stored_.count > 1) return;
  stored_.first_name = file_name_;
  stored_.first_text = std::move(text);
}

void InputReader::LoadHeldDigests() {
  content_ = Content::kSkipped;
  gave_other_than_log_ = true;
  const size_t limit = options_.max_digest_bytes.value_or(kMaxDigestBytes);
  const bool over_limit = held_.size() > limit;
  const std::string text = AsUtf8(std::exchange(held_, {}));
  digest_bytes_ += text.size();
  if (options_.max_digest_bytes && (over_limit || digest_bytes_ > limit)) throw DigestsTooLarge();
  try {
    if (over_limit) throw UserError(kDigestsTooLarge);
    const auto turn = TakeTurn();
    Digest digest =
        ParseDigest(text, options_.max_digest_bytes ? kMostGrowth * text.size() : kMaxLoadedBytes);
    if (options_.digest.redact) RedactDigest(patterns_, digest);
    MergeDigest(std::move(digest), digest_);
  } catch (const UserError& error) {
    const std::string problem = file_name_ + ": " + error.what();
    if (kind_ != InputKind::kJobOutput) throw BadDigest(problem);
    bad_digests_.push_back(Printable(problem));
  }
}

}  // namespace cudawhy
