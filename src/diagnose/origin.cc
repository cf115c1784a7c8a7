// The rank at fault is often the one that says least. Given only
//
//   [rank0] Watchdog caught collective operation timeout
//   [rank1] Watchdog caught collective operation timeout
//   [rank3] Watchdog caught collective operation timeout
//
// ranks 0, 1 and 3 waited, rank 2 is silent, and so rank 2 is the origin. In order, the origin is:
// the first fault's own rank; a rank that reported that fault, or that a wrapper named; the one
// silent rank, if the others waited; and, if nobody waited, the rank whose exit a launcher
// reported, or the only one that the file speaks of. Only the first is known. The others are
// `inferred`.

#include "diagnose/origin.h"

#include <algorithm>

#include "diagnose/first_fault.h"

namespace cudawhy {
namespace {

// Where the log does not state the size, the highest rank that it shows gives a lower bound. That
// is of use only where most of the ranks below it have spoken.
void FindWorldSize(const std::vector<int>& heard, const std::vector<const FileDigest*>& files,
                   Ranks& ranks) {
  int stated = 0;
  int highest = heard.empty() ? kNoRank : heard.back();
  NumberSet known;
  for (const int rank : heard) known.Add(rank);
  for (const FileDigest* file : files) {
    stated = std::max(stated, file->run.world_size);
    for (const auto& [rank, place] : file->run.places) {
      highest = std::max(highest, rank);
      known.Add(rank);
    }
  }
  const int count = known.Size();
  ranks.size_stated = stated > highest;
  ranks.world_size =
      ranks.size_stated ? stated : (highest >= 1 && 2 * count > highest ? highest + 1 : 0);
}

Ranks SortRanks(const Incident& first, const std::vector<Incident>& incidents,
                const std::vector<const FileDigest*>& files) {
  NumberSet failed;
  NumberSet waited;
  for (const Incident& incident : incidents) {
    if (!incident.Counts()) continue;
    const Role role = incident.fault->role;
    if (role == Role::kWaiting) {
      waited.AddAll(incident.ranks);
    } else if ((role == Role::kPrimary || role == Role::kDisguise) &&
               (Reports(incident, first) || !incident.follows)) {
      failed.AddAll(incident.ranks);
    }
  }
  Ranks ranks;
  ranks.failed = failed.Members();
  for (const int rank : waited.Members()) {
    if (!failed.Contains(rank)) ranks.waiting.push_back(rank);
  }
  waited.AddAll(failed);
  FindWorldSize(waited.Members(), files, ranks);
  for (int rank = 0; rank < ranks.world_size && !waited.Empty(); ++rank) {
    if (!waited.Contains(rank)) ranks.silent.push_back(rank);
  }
  return ranks;
}

void FindRank(const Incident& first, const std::vector<Incident>& incidents, const Ranks& ranks,
              Origin& origin) {
  const bool waited = first.fault->role == Role::kWaiting;
  if (!waited && first.rank != kNoRank) {
    origin.rank = first.rank;
    origin.inferred = first.fault->role == Role::kLauncher;
    return;
  }
  const auto adopt = [&](auto wanted) {
    for (const Incident& incident : incidents) {
      if (!origin.rank && incident.Counts() && incident.rank != kNoRank && wanted(incident))
        origin.rank = incident.rank;
    }
  };
  if (!waited) {
    adopt([&](const Incident& it) { return it.file == first.file && Reports(it, first); });
    adopt([&](const Incident& it) { return Reports(it, first); });
    adopt([](const Incident& it) { return it.fault->role == Role::kWrapper; });
  }
  if (!origin.rank && !ranks.waiting.empty() && ranks.silent.size() == 1)
    origin.rank = ranks.silent[0];
  // A launcher names the first exit that it noticed, which is the culprit's only if nobody waited.
  const bool anyone_waited = std::any_of(
      incidents.begin(), incidents.end(),
      [](const Incident& it) { return it.Counts() && it.fault->role == Role::kWaiting; });
  if (!anyone_waited && first.fault->role != Role::kEnding) {
    adopt([](const Incident& it) { return it.fault->role == Role::kLauncher; });
    const auto& places = first.file->run.places;
    if (!origin.rank && places.size() == 1 && ranks.world_size != 1)
      origin.rank = places.begin()->first;
    // A task is often a whole node's torchrun, so it is taken for a rank only where nothing else
    // is.
    const int64_t task = first.IntegerGroup("task").value_or(-1);
    if (!origin.rank && places.empty() && task >= 0 && task < NumberSet::kLimit)
      origin.rank = static_cast<int>(task);
  }
  origin.inferred = origin.rank.has_value();
}

// The host whose exit the launcher reported after the fault, if it reported only one.
std::optional<std::string> SoleExitedHost(const Incident& first,
                                          const std::vector<Incident>& incidents) {
  std::optional<std::string> host;
  if (first.fault->role != Role::kPrimary && first.fault->role != Role::kDisguise) return host;
  for (const Incident& incident : incidents) {
    if (incident.fault->role != Role::kLauncher || incident.host.empty()) continue;
    // Repeats of a line are merged even when they differ in a host's number.
    if (incident.count > 1 || (host && *host != incident.host)) return std::nullopt;
    if (incident.file == first.file && incident.quote->line < first.quote->line)
      return std::nullopt;
    host = incident.host;
  }
  return host;
}

bool SaysTheSame(const Fault& fault, const Fault& first) {
  return &fault == &first || fault.like == first.id || first.like == fault.id;
}

std::optional<Origin> FindOrigin(const Incident& first, const std::vector<Incident>& incidents,
                                 const std::vector<const FileDigest*>& files, const Ranks& ranks) {
  Origin origin;
  FindRank(first, incidents, ranks, origin);
  for (const Incident& incident : incidents) {
    const bool own = &incident == &first ||
                     (origin.rank && incident.rank == *origin.rank && Reports(incident, first)) ||
                     (first.fault->relayed && SaysTheSame(*incident.fault, *first.fault));
    if (!own || incident.fault->role == Role::kWaiting) continue;
    if (!origin.host && !incident.host.empty()) origin.host = incident.host;
    const int64_t number = incident.IntegerGroup("gpu").value_or(-1);
    if (!origin.gpu && number >= 0 && number < NumberSet::kLimit)
      origin.gpu = static_cast<int>(number);
  }
  for (const FileDigest* file : files) {
    const auto place = file->run.places.find(origin.rank.value_or(kNoRank));
    if (place == file->run.places.end()) continue;
    if (!origin.host && !place->second.host.empty()) origin.host = place->second.host;
    if (!origin.gpu && place->second.gpu >= 0) origin.gpu = place->second.gpu;
  }
  if (!origin.host) {
    origin.host = SoleExitedHost(first, incidents);
    if (origin.host && !origin.rank) origin.inferred = true;
  }
  return origin.rank || origin.host || origin.gpu ? std::optional(origin) : std::nullopt;
}

}  // namespace

std::pair<Ranks, std::optional<Origin>> LocateFault(const Incident& first,
                                                    const std::vector<Incident>& incidents,
                                                    const std::vector<const FileDigest*>& files) {
  Ranks ranks = SortRanks(first, incidents, files);
  std::optional<Origin> origin = FindOrigin(first, incidents, files, ranks);
  // An error without a rank's label was still printed by some rank.
  if (origin && origin->rank && first.fault->role != Role::kWaiting && ranks.failed.empty() &&
      std::erase(ranks.silent, *origin->rank) > 0) {
    ranks.failed = {*origin->rank};
  }
  return {std::move(ranks), std::move(origin)};
}

}  // namespace cudawhy
