#pragma once

// Tells from a file's name and its first bytes, once unpacked, whether it is a log, digests, a
// stored report or none of these. The names are in patterns/markers/files.toml.

#include <cstdint>
#include <string>
#include <string_view>

#include "patterns/log_words.h"

namespace cudawhy {

enum class NameKind : uint8_t {
  kOther,    // Source code, a checkpoint, an image.
  kTable,    // A log only if its content is an export of one.
  kLog,      // A log whatever its content.
  kUnknown,  // A log unless its content is binary.
};

NameKind KindOfName(std::string_view path, const LogWords& words);

// Whether any part of the path starts with a dot, other than "." and "..".
bool IsHidden(std::string_view path);

// For these three, `head` is kDigestHeadBytes or more, or all of the file.
bool HoldsDigests(std::string_view head);
bool HoldsReport(std::string_view head);
bool LooksLikeLog(std::string_view path, std::string_view head, const LogWords& words);

// The text itself, unless it is UTF-16.
std::string AsUtf8(std::string text);

}  // namespace cudawhy
