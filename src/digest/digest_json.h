#pragma once

// A digest as it is stored and piped: one JSON document, cut into short numbered lines so that it
// survives srun, which labels, splits and interleaves what its tasks print.
//
//     cudawhy-digest/1 ID PART/PARTS PIECE-OF-JSON

#include <cstddef>
#include <string>
#include <string_view>

#include "digest/digest.h"

namespace cudawhy {

constexpr int kDigestFormat = 1;
constexpr size_t kDigestHeadBytes = 4096;
constexpr size_t kMaxDigestBytes = size_t{256} << 20;    // Of one stream; stop reading past it.
constexpr size_t kMaxLoadedBytes = 4 * kMaxDigestBytes;  // Structs are larger than their JSON.
constexpr const char* kDigestsTooLarge = "the digests are larger than 256 MiB";

// Whether an input holds digests, of any format version, rather than a log. `head` is its first
// kDigestHeadBytes or more, or all of it.
bool LooksLikeDigest(std::string_view head);

// Reads and merges all the digests in `stream`, which is untrusted. Throws UserError when one is
// damaged, incomplete, too large or of a newer format; the caller adds the input's name.
Digest ParseDigest(std::string_view stream, size_t most_loaded_bytes = kMaxLoadedBytes);

// Ends in a newline. ParseDigest gives back an equal digest.
std::string WriteDigest(const Digest& digest);

// Appends the files of `from`. Where the pattern sets differ, the result names them all.
void MergeDigest(Digest from, Digest& into);

}  // namespace cudawhy
