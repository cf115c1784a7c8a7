#include "diagnose/node.h"

#include "base/host_list.h"
#include "patterns/frames.h"

namespace cudawhy {
namespace {

// A pod's description is of the log that it came with: in the same file, or as the only other one.
std::string DescribedNode(const Scene& scene) {
  const std::vector<const FileDigest*>& files = scene.inputs->Files();
  for (const FileDigest* file : files) {
    const bool belongs =
        file == scene.first->file || (files.size() == 2 && scene.first->file->run.nodes.empty());
    if (belongs && file->run.nodes.size() == 1) return file->run.nodes[0];
  }
  return "";
}

}  // namespace

bool IsContainer(std::string_view host, const PatternSet& patterns) {
  return !host.empty() && MatchesMarker(patterns, MarkerType::kContainer, host);
}

void NameNode(const Scene& scene, const JobState& state, const PatternSet& patterns,
              Report& report) {
  Origin origin = report.origin.value_or(Origin());
  const std::string logged = origin.host.value_or("");
  const bool at_fault = report.failure == FailureKind::kHardware || report.owner == Owner::kNode;
  const bool elsewhere =
      !state.own_host.empty() && !logged.empty() && ShortHost(logged) != ShortHost(state.own_host);
  std::string node = state.only_node.empty() ? DescribedNode(scene) : state.only_node;
  if (elsewhere) node.clear();

  if (!node.empty() && (at_fault || !logged.empty())) {
    origin.host = node;
    if (!origin.rank) origin.inferred = false;
  } else if (state.by_slurm && HostListHolds(state.facts.nodes, ShortHost(logged))) {
    origin.host = ShortHost(logged);
  } else if (IsContainer(logged, patterns)) {
    origin.host.reset();
  }
  if (origin.rank || origin.host || origin.gpu) {
    report.origin = origin;
  } else {
    report.origin.reset();
  }
}

}  // namespace cudawhy
