#include "probe/probe.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace cudawhy {

extern const std::string_view kProbeModule;
extern const std::string_view kProbeSiteCustomize;

namespace {

bool WriteText(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  return file.good();
}

// Returns the new folder, or an empty path after adding the reason to `problems`.
std::filesystem::path MakeFolderUnder(const std::filesystem::path& parent, std::string& problems) {
  std::error_code error;
  // Absolute, because the job may change directory before it starts Python.
  std::string folder = std::filesystem::absolute(parent / "cudawhy-probe-XXXXXX", error);
  std::string problem;
  if (Contains(folder, ":")) {
    problem = "PYTHONPATH cannot hold a colon";
  } else if (mkdtemp(folder.data()) == nullptr) {
    problem = std::generic_category().message(errno);
  } else if (WriteText(folder + "/cudawhy_probe.py", kProbeModule) &&
             WriteText(folder + "/sitecustomize.py", kProbeSiteCustomize)) {
    return folder;
  } else {
    problem = std::generic_category().message(errno);
    std::filesystem::remove_all(folder, error);
  }
  problems += (problems.empty() ? "" : " or ") + parent.string() + " (" + problem + ")";
  return {};
}

}  // namespace

std::string ProbeModuleSource() {
  constexpr std::string_view kSlot = R"(_WRITTEN_BY = ")";
  std::string source(kProbeModule);
  const std::string path = OwnProgram();
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(path, is_plain)) source.insert(source.rfind(kSlot) + kSlot.size(), path);
  return source;
}

ProbeFolder::ProbeFolder() {
  std::string problems;
  if (const std::string preferred = Variable("TMPDIR"); !preferred.empty()) {
    path_ = MakeFolderUnder(preferred, problems);
  }
  if (path_.empty()) path_ = MakeFolderUnder("/tmp", problems);
  if (path_.empty()) throw UserError("cannot write the probe under " + problems);
}

ProbeFolder::~ProbeFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<std::pair<std::string, std::string>> ProbeFolder::Environment(Watch watch) const {
  // An empty entry would add the current directory to Python's path.
  const std::string inherited = Variable("PYTHONPATH");
  return {{"PYTHONPATH", path_.string() + (inherited.empty() ? "" : ":" + inherited)},
          {"CUDAWHY_WATCH", watch == Watch::kRecord ? "record" : "probe"},
          {"CUDAWHY_BINARY", OwnProgram()}};
}

bool ProbeFolder::WasLoaded() const {
  std::error_code ignored;
  return std::filesystem::exists(path_ / "loaded", ignored) ||
         !std::filesystem::exists(path_, ignored);
}

}  // namespace cudawhy
