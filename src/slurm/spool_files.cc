#include "slurm/spool_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <sstream>

#include "base/environment.h"
#include "base/error.h"
#include "job/stored_report.h"
#include "render/render.h"

namespace cudawhy {
namespace {

std::optional<Report> ReadKept(const std::filesystem::path& path) {
  try {
    const std::optional<std::string> text = ReadSpoolFile(path);
    return text ? std::optional(ParseReport(*text)) : std::nullopt;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

std::optional<int64_t> EndOf(const Report& report) {
  return report.job ? report.job->ended_at : std::nullopt;
}

std::filesystem::path KeptPath(const std::filesystem::path& spool, const std::string& label) {
  return spool / "reports" / (label + ".json");
}

}  // namespace

std::string DefaultSpool() {
  const std::string named = Variable("CUDAWHY_SPOOL");
  return named.empty() ? "/var/spool/cudawhy" : named;
}

Descriptor OpenPrivate(const std::filesystem::path& path, int flags) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600));
}

void ReplaceFile(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path draft = path.parent_path() / ("." + path.filename().string());
  const Descriptor file = OpenPrivate(draft, O_TRUNC);
  if (!file.IsOpen() || !WriteFully(file.Get(), text) || rename(draft.c_str(), path.c_str()) != 0) {
    const std::string why = ErrorText(errno);
    unlink(draft.c_str());
    throw UserError("cannot write " + path.string() + ": " + why);
  }
}

std::optional<std::string> ReadSpoolFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::vector<std::filesystem::path> SpoolEntries(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::string UtcNow() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts))};
}

void KeepReport(const std::filesystem::path& spool, const std::string& label,
                const Report& report) {
  const std::filesystem::path path = KeptPath(spool, label);
  if (const std::optional<Report> earlier = ReadKept(path);
      earlier && EndOf(*earlier) != EndOf(report)) {
    const std::string ended = std::to_string(EndOf(*earlier).value_or(0));
    std::error_code ignored;
    std::filesystem::rename(path, KeptPath(spool, label + "-" + ended), ignored);
  }
  ReplaceFile(path, Render(report, Format::kJson));
}

std::optional<std::pair<Report, std::string>> FindKeptReport(const std::filesystem::path& spool,
                                                             const std::string& label,
                                                             std::optional<int64_t> ended_at) {
  for (const std::string& name : {label + "-" + std::to_string(ended_at.value_or(0)), label}) {
    const std::filesystem::path path = KeptPath(spool, name);
    std::optional<Report> report = ReadKept(path);
    if (report && (!ended_at || EndOf(*report) == ended_at))
      return std::pair(std::move(*report), path.string());
  }
  return std::nullopt;
}

}  // namespace cudawhy
