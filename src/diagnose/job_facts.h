#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cudawhy {

// Whose job it is, and what it held. Whatever is unknown is empty.
struct JobFacts {
  std::string id;  // Slurm's: "48213", or "48213_7" for an array's task.
  std::string name;
  std::string user;
  std::string account;
  std::string partition;
  std::string nodes;  // A host list: "gpu[1-2]".
  std::optional<int64_t> gpus;
  std::optional<int64_t> elapsed_seconds;
  std::optional<int64_t> ended_at;  // Seconds since 1970.
  std::string state;                // In Slurm's words, such as "TIMEOUT"; or kStalledState.

  bool operator==(const JobFacts&) const = default;
};

constexpr const char* kStalledState = "STALLED";
constexpr const char* kRequeuedState = "REQUEUED";

}  // namespace cudawhy
