#pragma once

#include <string_view>

namespace cudawhy {

// A check or a fix is a sentence, code, or "Words: code". Either part may be empty.
struct AdviceParts {
  std::string_view words;
  std::string_view code;
};

AdviceParts SplitAdvice(std::string_view advice);

}  // namespace cudawhy
