#include "run/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/text.h"

namespace cudawhy {
namespace {

std::multimap<pid_t, pid_t> ChildrenByParent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const std::optional<int64_t> pid = ParseInteger(entry->path().filename().string());
    if (!pid) continue;
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    std::ifstream file(entry->path() / "stat");
    std::string text;
    std::getline(file, text, '\0');
    std::istringstream fields(text.substr(text.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent && state != 'Z') children.emplace(parent, *pid);
  }
  return children;
}

}  // namespace

std::vector<pid_t> OwnDescendants(const std::vector<pid_t>& spared) {
  std::multimap<pid_t, pid_t> children = ChildrenByParent();
  std::vector<pid_t> found = {getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) {
      if (std::ranges::count(spared, child.mapped()) == 0) found.push_back(child.mapped());
    }
  }
  return {found.begin() + 1, found.end()};
}

}  // namespace cudawhy
