#pragma once

#include <string_view>
#include <vector>

#include "digest/digest.h"

namespace cudawhy {

// The fields of a record, from a line in the probe's first format; none for any other line.
std::vector<WatchField> ReadFirstProbeLine(std::string_view line);

// The line less its raw fields, which a report puts into sentences.
std::string_view WithoutProbeFields(std::string_view line);

}  // namespace cudawhy
