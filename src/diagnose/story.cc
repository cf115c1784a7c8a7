#include "diagnose/story.h"

#include <algorithm>

#include "diagnose/first_fault.h"

namespace cudawhy {
namespace {

// About a screen. Later kinds of echo add nothing to the diagnosis.
constexpr size_t kMostEpisodes = 12;

// Buffering can put the ending a little before the fault: by about a traceback's length.
constexpr int64_t kLateFlushLines = 50;

Episode EpisodeOf(const Incident& incident, StoryRole role) {
  return {&incident, role, incident.count, incident.ranks};
}

// Another process's own crash, which fixing the first fault will not cure.
bool IsSeparate(const Incident& incident, const Incident& first,
                const std::vector<Incident>& incidents) {
  if (incident.assertion != nullptr || incident.fault->role != Role::kPrimary) return false;
  return incident.error->uncaught && incident.rank != kNoRank &&
         !first.ranks.Contains(incident.rank) && !Reports(incident, first) && !incident.follows &&
         std::none_of(incidents.begin(), incidents.end(), [&](const Incident& other) {
           return other.Counts() && other.ranks.Contains(incident.rank) && Reports(other, first);
         });
}

// Who says that the job ended, from the least to the most telling.
enum class EndingWitness : uint8_t { kNobody, kSignal, kLauncher, kScheduler };

EndingWitness WitnessOf(const Fault& fault) {
  if (fault.role == Role::kLauncher) return EndingWitness::kLauncher;
  if (fault.role != Role::kEnding) return EndingWitness::kNobody;
  const bool gives_reason = fault.kind == FailureKind::kStall ||
                            (fault.kind == FailureKind::kKilled && !fault.priors.empty());
  return gives_reason ? EndingWitness::kScheduler : EndingWitness::kSignal;
}

// The last word of the most telling witness, or null.
const Incident* FindEnding(const Incident& first, const std::vector<Incident>& incidents) {
  const Incident* ending = nullptr;
  EndingWitness best = EndingWitness::kSignal;
  for (const Incident& incident : incidents) {
    const bool long_before = incident.file == first.file && incident.error != nullptr &&
                             incident.error->last_line + kLateFlushLines < first.quote->line;
    const EndingWitness witness = WitnessOf(*incident.fault);
    if (!incident.Counts() || incident.fault == first.fault || long_before || witness < best)
      continue;
    ending = &incident;
    best = witness;
  }
  return ending;
}

}  // namespace

std::vector<Episode> FindStory(const Incident& first, const std::vector<Incident>& incidents) {
  std::vector<Episode> story = {EpisodeOf(first, StoryRole::kFirstFault)};
  const Incident* ending = FindEnding(first, incidents);
  for (const Incident& incident : incidents) {
    const bool told_by_ending = ending != nullptr && (incident.fault == ending->fault ||
                                                      incident.fault->role == Role::kLauncher);
    const bool cut_off = incident.error != nullptr && incident.error->cut_off;
    if (&incident == &first || !incident.Counts() || told_by_ending || cut_off) continue;
    const auto same = std::ranges::find_if(story, [&](const Episode& told) {
      return told.incident->fault == incident.fault && Reports(incident, *told.incident);
    });
    if (same != story.end()) {
      same->count += incident.count;
      same->ranks.AddAll(incident.ranks);
    } else if (story.size() < kMostEpisodes) {
      const bool separate = IsSeparate(incident, first, incidents);
      story.push_back(EpisodeOf(incident, separate ? StoryRole::kSeparate : StoryRole::kEcho));
    }
  }
  if (ending != nullptr) story.push_back(EpisodeOf(*ending, StoryRole::kEnding));
  return story;
}

}  // namespace cudawhy
