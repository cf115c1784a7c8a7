#pragma once

#include <string_view>

#include "notify/settings.h"

namespace cudawhy {

// Reads "URL", "SERVICE+URL" or "mailto:RECIPIENTS". `source` says where the text came from, and
// starts the label. Throws UserError, which never quotes `text`.
Target ParseTarget(std::string_view text, std::string_view source);

// Views into an http or https URL.
struct UrlParts {
  std::string_view origin;  // All that precedes the path.
  std::string_view host;
  std::string_view path;
  std::string_view query;  // Without its question mark.
};

UrlParts SplitUrl(std::string_view url);

// Throws UserError unless each is a plain address or user name.
std::vector<std::string> SplitRecipients(std::string_view recipients);

}  // namespace cudawhy
