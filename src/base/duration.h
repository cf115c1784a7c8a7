#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace cudawhy {

constexpr std::string_view kDurationExamples = "90s, 20m, 2h or 7d";

// Whole numbers with the units s, m, h, d or w, as in "90s" or "1h30m". At most ten years.
std::optional<std::chrono::seconds> ParseDuration(std::string_view text);

// In its two largest units, rounded down: "45s", "20m", "1h 2m", "3d 4h".
std::string DurationText(std::chrono::seconds duration);

}  // namespace cudawhy
