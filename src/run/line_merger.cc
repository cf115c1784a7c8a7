#include "run/line_merger.h"

#include "base/text.h"

namespace cudawhy {

std::string LineMerger::Add(size_t stream, std::string_view bytes) {
  std::string& held = held_.at(stream);
  size_t ready = bytes.rfind('\n') + 1;  // 0 if there is none.
  if (held.size() + bytes.size() > kLongestHeldLine && ready == 0) ready = bytes.size();
  std::string log;
  if (ready > 0) {
    // A progress bar never ends its line. Held back, it would seem to outlive the failure.
    const size_t other = 1 - stream;
    if (Contains(held_.at(other), "\r")) Release(other, log);
    held += bytes.substr(0, ready);
    Release(stream, log);
  }
  held += bytes.substr(ready);
  // A bar's earlier drawings go at once, since they show a watcher that the job makes progress.
  const size_t last = bytes.substr(ready).rfind('\r');
  if (last != std::string_view::npos && unfinished_.value_or(stream) == stream) {
    const std::string latest(bytes.substr(ready + last));
    held.resize(held.size() - latest.size());
    Release(stream, log);
    held = latest;
  }
  return log;
}

std::string LineMerger::Finish() {
  std::string log;
  Release(0, log);
  Release(1, log);
  return log;
}

void LineMerger::Release(size_t stream, std::string& log) {
  std::string& held = held_.at(stream);
  if (held.empty()) return;
  if (unfinished_ && *unfinished_ != stream) log += '\n';
  unfinished_ = held.ends_with('\n') ? std::nullopt : std::optional(stream);
  log += held;
  held.clear();
}

}  // namespace cudawhy
