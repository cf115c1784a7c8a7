#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace cudawhy {

// Empty if it is not set.
inline std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The path of this program, or of the one that an upgrade has put in its place.
inline std::string OwnProgram() {
  constexpr std::string_view kReplaced = " (deleted)";
  std::error_code ignored;
  std::string path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  if (path.ends_with(kReplaced)) path.resize(path.size() - kReplaced.size());
  return path;
}

}  // namespace cudawhy
