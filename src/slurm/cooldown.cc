#include "slurm/cooldown.h"

#include <algorithm>

#include "base/hash.h"
#include "render/render.h"

namespace cudawhy {
namespace {

std::string StormKey(const Report& report) {
  const JobFacts job = report.job.value_or(JobFacts());
  std::string key = job.user + "\n" + report.fingerprint;
  if (report.owner == Owner::kNode)
    key += "\n" + report.origin.value_or(Origin()).host.value_or(job.nodes);
  return HexDigits(Hash(key));
}

}  // namespace

std::optional<Post> Cooldown::Admit(const Report& report, int64_t now) {
  const std::string key = StormKey(report);
  const auto cooling = cooling_.All().find(key);
  if (cooling == cooling_.All().end()) {
    cooling_.Put(key, {.since = now});
    return Post{.report = Render(report, Format::kJson), .since = now};
  }
  Post held = cooling->second;
  held.report = Render(report, Format::kJson);
  ++held.repeats.count;
  if (held.repeats.jobs.size() < Repeats::kMostNamed && report.job)
    held.repeats.jobs.push_back(report.job->id);
  cooling_.Put(key, std::move(held));
  return std::nullopt;
}

std::vector<Post> Cooldown::TakeDue(std::chrono::seconds length, int64_t now) {
  std::vector<std::string> over;
  for (const auto& [key, held] : cooling_.All()) {
    // A clock that was set back must not prolong it.
    if (now >= held.since + length.count() || now < held.since) over.push_back(key);
  }
  std::vector<Post> due;
  for (const std::string& key : over) {
    Post held = cooling_.All().at(key);
    if (held.repeats.count > 0 && length.count() > 0) {
      cooling_.Put(key, {.since = now});
    } else {
      cooling_.Remove(key);
    }
    held.since = now;
    if (held.repeats.count > 0) due.push_back(std::move(held));
  }
  return due;
}

bool Cooldown::HoldsAny() const {
  return std::ranges::any_of(cooling_.All(),
                             [](const auto& entry) { return entry.second.repeats.count > 0; });
}

}  // namespace cudawhy
