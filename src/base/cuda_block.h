#pragma once

// A CUDA block's coordinates as one number, which is its x where y and z are 0. CUDA allows 31 bits
// for x, and 16 each for y and z. Digests store it.

#include <cstdint>

namespace cudawhy {

constexpr int64_t BlockX(int64_t packed) {
  return packed & 0x7FFFFFFF;
}
constexpr int64_t BlockY(int64_t packed) {
  return (packed >> 31U) & 0xFFFF;
}
constexpr int64_t BlockZ(int64_t packed) {
  return (packed >> 47U) & 0xFFFF;
}
constexpr int64_t PackBlock(int64_t x, int64_t y, int64_t z) {
  return BlockX(x) | (y & 0xFFFF) << 31U | (z & 0xFFFF) << 47U;
}

}  // namespace cudawhy
