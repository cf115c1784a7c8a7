#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudawhy {

// A pattern for a whole text, in which `*` stands for any text and all else for itself. It is for
// paths that are too hot for an expression: matching is a few substring searches, and there is
// nothing to compile. fnmatch() would need a terminated copy of each text, and tests byte by byte.
class Wildcard {
 public:
  explicit Wildcard(std::string_view pattern);

  [[nodiscard]] bool Matches(std::string_view text) const {
    return starred_ ? MatchesStarred(text) : text == start_;
  }

  [[nodiscard]] const std::string& Start() const { return start_; }  // Before any star.
  [[nodiscard]] std::string Pattern() const;

 private:
  [[nodiscard]] bool MatchesStarred(std::string_view text) const;

  bool starred_;
  std::string start_;
  std::vector<std::string> middle_;
  std::string end_;
};

}  // namespace cudawhy
