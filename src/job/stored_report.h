#pragma once

// Reads back the JSON form of a report, as any release wrote it.

#include <string_view>

#include "diagnose/report.h"

namespace cudawhy {

constexpr size_t kMaxStoredReportBytes = 8 << 20;  // Twice that of a job with 256 wide floods.

// `head` is the first 64 bytes of a UTF-8 text, or more.
bool LooksLikeReport(std::string_view head);

// The text may be anyone's, so all that Report promises is restored, but for redaction. A field
// that is missing has its default. Throws UserError if it is damaged or of a newer schema.
Report ParseReport(std::string_view text);

}  // namespace cudawhy
