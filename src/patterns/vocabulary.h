#pragma once

// The closed sets of words that pattern files and reports share. The names are released: they may
// be added to, but never changed.

#include <cstdint>

#include "base/enum_names.h"

namespace cudawhy {

enum class FailureKind : uint8_t {
  kNone,
  kDeviceAssert,
  kIllegalAccess,
  kOutOfMemory,
  kCollective,
  kHardware,
  kSetup,
  kKilled,
  kHostError,
  kStall,
};
constexpr auto NamesOf(FailureKind) {
  return Names("none", "device-assert", "illegal-access", "out-of-memory", "collective", "hardware",
               "setup", "killed", "host-error", "stall");
}

// How a fault competes for being the first one, strongest first.
enum class Role : uint8_t {
  kPrimary,   // A failure in its own right.
  kDisguise,  // A library's error that often stands for a failed kernel.
  kWaiting,   // A rank gave up waiting for another.
  kEnding,    // The job was stopped.
  kWrapper,   // It only passes on another process's error.
  kLauncher,  // A launcher's summary of how its processes exited.
  kHarmless,
};
constexpr auto NamesOf(Role) {
  return Names("primary", "disguise", "waiting", "ending", "wrapper", "launcher", "harmless");
}

// Whose problem a cause is.
enum class Owner : uint8_t { kUnknown, kCode, kData, kEnvironment, kNode };
constexpr auto NamesOf(Owner) {
  return Names("unknown", "code", "data", "environment", "node");
}

// Why a scheduler or the kernel stopped a job, as opposed to how its process exited.
enum class StopReason : uint8_t {
  kNone,
  kMemoryLimit,
  kTimeLimit,
  kNodeFailure,
  kPreempted,
  kCancelled,
  kStall,  // `run --stall` gave up on it.
};
constexpr auto NamesOf(StopReason) {
  return Names("none", "memory-limit", "time-limit", "node-failure", "preempted", "cancelled",
               "stall");
}

}  // namespace cudawhy
