#pragma once

// A log calls a host whatever its processes do: by a container's id, a pod's name or a full domain
// name. An administrator needs the name that the scheduler uses.

#include <string_view>

#include "diagnose/job_state.h"
#include "diagnose/report.h"
#include "diagnose/scene.h"

namespace cudawhy {

bool IsContainer(std::string_view host, const PatternSet& patterns);

// Corrects the host in the origin of a report whose causes are ranked, and adds it where the node
// is at fault and known.
void NameNode(const Scene& scene, const JobState& state, const PatternSet& patterns,
              Report& report);

}  // namespace cudawhy
