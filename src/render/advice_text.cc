#include "render/advice_text.h"

#include <algorithm>

#include "base/text.h"

namespace cudawhy {
namespace {

// "Lower" or "A", but not "NCCL_DEBUG=INFO" or "Model(x)".
bool StartsAsSentence(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ,:"));
  const auto in_word = [](char c) { return IsLetter(c) || c == '-' || c == '\''; };
  return !word.empty() && IsUpper(word[0]) && std::ranges::all_of(word, in_word) &&
         !text.substr(word.size()).starts_with(" = ");
}

}  // namespace

AdviceParts SplitAdvice(std::string_view advice) {
  advice = Trim(advice);
  if (Contains(advice, "\n")) return {.code = advice};
  const bool commented = Contains(advice, "  # ");
  // A command may end in the name of the current folder.
  const bool full_stop = advice.ends_with('.') && !advice.ends_with(" .") && !commented;
  if (full_stop) return {.words = advice};
  if (!StartsAsSentence(advice)) return {.code = advice};
  const size_t colon = advice.find(": ");
  if (colon == std::string_view::npos) return {.words = advice};
  return {advice.substr(0, colon + 1), advice.substr(colon + 2)};
}

}  // namespace cudawhy
