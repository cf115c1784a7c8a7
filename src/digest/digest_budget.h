#pragma once

#include <cstddef>
#include <exception>
#include <vector>

#include "digest/digest.h"

namespace cudawhy {

// Thrown when the files do not fit even with only the first and the last entry of each list.
class TooMuchToKeep : public std::exception {};

// Bounds the memory of all the files of a job. One file's digest is bounded by itself, but hundreds
// of files full of different tracebacks add up.
//
// Every list of every file (errors, assertions, notes and records) has the same allowance, which is
// halved until all fits. A list that is over it loses its middle, and then its tracebacks' outer
// frames. So small files stay whole, and the result does not depend on the order of the files. A
// file that lost something says so.
class DigestBudget {
 public:
  explicit DigestBudget(size_t most_bytes) : most_bytes_(most_bytes), allowance_(most_bytes) {}

  // Call it after each file that is appended.
  void Fit(std::vector<FileDigest>& files);

 private:
  size_t most_bytes_;
  size_t allowance_;
  size_t bytes_ = 0;
};

}  // namespace cudawhy
