#include "base/wildcard.h"

#include "base/find.h"

namespace cudawhy {

Wildcard::Wildcard(std::string_view pattern)
    : starred_(pattern.find('*') != kNotFound), start_(pattern.substr(0, pattern.find('*'))) {
  if (!starred_) return;
  pattern.remove_prefix(start_.size() + 1);
  for (size_t star = 0; (star = pattern.find('*')) != kNotFound; pattern.remove_prefix(star + 1)) {
    middle_.emplace_back(pattern.substr(0, star));
  }
  end_ = pattern;
}

std::string Wildcard::Pattern() const {
  if (!starred_) return start_;
  std::string pattern = start_ + "*";
  for (const std::string& part : middle_) pattern += part + "*";
  return pattern + end_;
}

// Taking each part at its earliest place leaves the most room for the rest, so nothing is retried.
bool Wildcard::MatchesStarred(std::string_view text) const {
  if (text.size() < start_.size() + end_.size() || !text.starts_with(start_) ||
      !text.ends_with(end_)) {
    return false;
  }
  text = text.substr(start_.size(), text.size() - start_.size() - end_.size());
  for (const std::string& part : middle_) {
    const size_t at = Find(text, part);
    if (at == kNotFound) return false;
    text.remove_prefix(at + part.size());
  }
  return true;
}

}  // namespace cudawhy
