#pragma once

// Lists of hosts as Slurm writes them: "gpu[01-04,09],rack[1-2]n[1-8],login".

#include <string_view>

namespace cudawhy {

bool HostListHolds(std::string_view list, std::string_view host);

// The list itself if it names one host, else empty.
std::string_view SoleHost(std::string_view list);

// Without its domain, which only some lines print. An address stays whole.
std::string_view ShortHost(std::string_view host);

}  // namespace cudawhy
