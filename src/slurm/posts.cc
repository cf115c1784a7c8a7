#include "slurm/posts.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "slurm/spool_files.h"

namespace cudawhy {
namespace {

constexpr int kPostFormat = 1;

Post ParsePost(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  if (json.at("format") != kPostFormat) throw UserError("it is of another version");
  return {json.at("report"),
          {json.at("repeats"), json.at("jobs")},
          json.at("since"),
          json.at("tries"),
          json.at("done")};
}

template <typename T>
bool Admits(const std::vector<T>& list, const T& value) {
  return list.empty() || std::ranges::find(list, value) != list.end();
}

}  // namespace

PostFolder::PostFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
  for (const std::filesystem::path& path : SpoolEntries(folder_)) {
    try {
      posts_[path.filename()] = ParsePost(ReadSpoolFile(path).value_or(""));
    } catch (const std::exception&) {
      Complain(path.string() + " is damaged or of another version, and is dropped");
      Remove(path.filename());
    }
  }
}

void PostFolder::Put(const std::string& name, Post post) {
  const nlohmann::json json = {
      {"format", kPostFormat},     {"report", post.report}, {"repeats", post.repeats.count},
      {"jobs", post.repeats.jobs}, {"since", post.since},   {"tries", post.tries},
      {"done", post.done}};
  posts_[name] = std::move(post);
  try {
    ReplaceFile(folder_ / name, json.dump());
  } catch (const UserError& error) {
    Complain(error.what());
  }
}

void PostFolder::Remove(const std::string& name) {
  std::error_code ignored;
  std::filesystem::remove(folder_ / name, ignored);
  posts_.erase(name);
}

bool PassesFilters(const Report& report, const HookSettings& hook) {
  const JobFacts job = report.job.value_or(JobFacts());
  return (job.partition.empty() || Admits(hook.partitions, job.partition)) &&
         (job.user.empty() || Admits(hook.users, job.user)) && Admits(hook.owners, report.owner) &&
         job.gpus.value_or(hook.min_gpus) >= hook.min_gpus;
}

}  // namespace cudawhy
