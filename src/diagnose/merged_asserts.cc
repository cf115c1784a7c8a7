#include "diagnose/merged_asserts.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/cuda_block.h"
#include "base/text.h"

namespace cudawhy {
namespace {

constexpr size_t kReportedBlocks = 32;  // The rows of the HTML report's thread map.

}  // namespace

MergedAsserts MergeAsserts(const std::vector<Incident>& incidents) {
  struct Site {
    size_t index = 0;
    NumberSet ranks;
    NumberSet threads;
    std::map<int64_t, NumberSet> thread_map;
  };
  std::map<std::tuple<std::string, int64_t, std::string>, Site> sites;
  MergedAsserts merged;
  for (const Incident& incident : incidents) {
    if (incident.assertion == nullptr) continue;
    const AssertEvent& event = *incident.assertion;
    if (incident.Survived()) {
      merged.lines_outlived += event.count;
      continue;
    }
    const std::tuple key(event.file, event.line, Squeeze(event.condition));
    if (!sites.contains(key)) {
      if (sites.size() == MergedAsserts::kMost) {
        merged.lines_left_out += event.count;
        continue;
      }
      sites[key].index = merged.asserts.size();
      merged.asserts.push_back({.file = event.file,
                                .line = event.line,
                                .kernel = event.kernel,
                                .condition = event.condition,
                                .log_file = incident.file->name,
                                .first_log_line = event.first.line,
                                .last_log_line = event.last_line});
    }
    Site& site = sites[key];
    site.ranks.AddAll(event.ranks);
    site.threads.AddAll(event.threads);
    for (const auto& [block, threads] : event.thread_map) site.thread_map[block].AddAll(threads);
    ReportedAssert& reported = merged.asserts[site.index];
    reported.count += event.count;
    reported.blocks = std::max({reported.blocks, event.blocks, std::ssize(site.thread_map)});
  }
  for (const auto& [key, site] : sites) {
    ReportedAssert& reported = merged.asserts[site.index];
    reported.ranks = site.ranks.Members();
    reported.threads = site.threads.Members();
    for (const auto& [block, threads] : site.thread_map) {
      if (reported.thread_map.size() == kReportedBlocks) break;
      reported.thread_map.push_back(
          {BlockX(block), threads.Members(), BlockY(block), BlockZ(block)});
    }
  }
  return merged;
}

}  // namespace cudawhy
