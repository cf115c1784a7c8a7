#pragma once

#include <sys/types.h>

#include <vector>

namespace cudawhy {

// The living processes below ours, as /proc shows them, but for `spared` and those below them.
std::vector<pid_t> OwnDescendants(const std::vector<pid_t>& spared);

}  // namespace cudawhy
