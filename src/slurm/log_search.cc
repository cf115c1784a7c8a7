#include "slurm/log_search.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "slurm/log_pattern.h"

namespace cudawhy {
namespace {

bool IsNamedAfter(std::string_view name, const std::string& label) {
  // In Slurm's default name for an array task, the second number is no job's id.
  if (name.starts_with("slurm-") && name.size() > 6 && IsDigit(name[6]) &&
      Contains(name, "_" + label + ".")) {
    return false;
  }
  return HoldsJobNumber(name, label);
}

}  // namespace

void LogSearch::ListNextLevel() {
  std::vector<std::filesystem::path>& logs = levels_.emplace_back();
  for (const std::filesystem::path& parent : std::exchange(unlisted_, {})) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(parent, error), end;
         !error && entry != end && ++entries_ <= kMostEntries; entry.increment(error)) {
      const std::string name = entry->path().filename().string();
      std::error_code ignored;
      if (entry->is_directory(ignored)) {
        if (!name.starts_with('.')) unlisted_.push_back(entry->path());
      } else if (name.ends_with(".out") || name.ends_with(".err") || name.ends_with(".log")) {
        logs.push_back(entry->path());
      }
    }
    if (entries_ > kMostEntries) return;
  }
}

std::vector<std::string> LogSearch::NamedAfter(const std::string& label, Extent extent,
                                               std::vector<std::string>& notes) {
  std::vector<std::string> paths;
  // Level by level, so that a data set beside the logs does not use up the search.
  for (size_t level = 0; level < kLevels && (paths.empty() || extent == Extent::kAllLevels);
       ++level) {
    if (level == levels_.size()) ListNextLevel();
    for (const std::filesystem::path& path : levels_[level]) {
      if (IsNamedAfter(path.filename().string(), label) ||
          (level > 0 && IsNamedAfter(path.parent_path().filename().string(), label))) {
        paths.push_back(path.lexically_normal().string());
      }
    }
  }
  if (entries_ > kMostEntries && (paths.empty() || extent == Extent::kAllLevels))
    notes.push_back("The search for logs stopped after " + Counted(kMostEntries, "file") + ".");
  std::ranges::sort(paths);
  return paths;
}

std::string ListLogs(const std::vector<std::string>& paths) {
  return AndOtherFiles(Printable(paths.front()), std::ssize(paths));
}

std::string DescribeFoundLogs(const std::vector<std::string>& paths) {
  return "Slurm does not say where the logs are. Found by name: " + ListLogs(paths) + ".";
}

}  // namespace cudawhy
