#include "job/input_content.h"

#include <algorithm>

#include "digest/digest_json.h"
#include "input/csv_export.h"
#include "input/utf16.h"
#include "job/stored_report.h"

namespace cudawhy {
namespace {

// An eighth of random bytes are control characters. A quarter of that share is still no text.
constexpr int kBytesPerControlInText = 32;

struct GatheredText final : ByteSink {
  void Write(std::string_view bytes) override { text += bytes; }
  void Close() override {}

  std::string text;
};

std::string HeadAsUtf8(std::string_view head) {
  return AsUtf8(std::string(head.substr(0, kDigestHeadBytes)));
}

// NULs do not count: logs on network file systems have holes, and UTF-16 is half NULs.
bool LooksBinary(std::string_view head) {
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return false;
  head = head.substr(0, kDigestHeadBytes);
  const auto controls = std::ranges::count_if(
      head, [](char c) { return c > 0 && c < ' ' && c != '\x1B' && (c < '\a' || c > '\r'); });
  return controls * kBytesPerControlInText > std::ssize(head) - std::ranges::count(head, '\0');
}

}  // namespace

NameKind KindOfName(std::string_view path, const LogWords& words) {
  std::string name = ComparedForm(WordUse::kLogName, BaseName(path));
  for (const char* compression : {".gz", ".zst", ".xz", ".bz0", ".lz0"}) {  // Digits are folded.
    if (name.ends_with(compression)) name.resize(name.rfind('.'));
  }
  if (words.Match(WordUse::kOtherName, name)) return NameKind::kOther;
  if (words.Match(WordUse::kTableName, name)) return NameKind::kTable;
  return words.Match(WordUse::kLogName, name) ? NameKind::kLog : NameKind::kUnknown;
}

bool IsHidden(std::string_view path) {
  for (size_t at = 0, end = 0; at < path.size(); at = end + 1) {
    end = std::min(path.find('/', at), path.size());
    const std::string_view part = path.substr(at, end - at);
    if (part.starts_with('.') && part != "." && part != "..") return true;
  }
  return false;
}

bool HoldsDigests(std::string_view head) {
  return LooksLikeDigest(HeadAsUtf8(head));
}

bool HoldsReport(std::string_view head) {
  return LooksLikeReport(HeadAsUtf8(head));
}

bool LooksLikeLog(std::string_view path, std::string_view head, const LogWords& words) {
  const NameKind kind = KindOfName(path, words);
  if (kind == NameKind::kTable) return IsCsvExport(HeadAsUtf8(head), words);
  return kind == NameKind::kLog || !LooksBinary(head);
}

std::string AsUtf8(std::string text) {
  GatheredText gathered;
  const auto decoder =
      MakeUtf16Decoder(std::string_view(text).substr(0, kEncodingHeadBytes), gathered);
  if (!decoder) return text;
  decoder->Write(text);
  decoder->Close();
  return std::move(gathered.text);
}

}  // namespace cudawhy
