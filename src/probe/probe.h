#pragma once

// Gets the Python package of the recorder and the probe into a job.

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace cudawhy {

enum class Watch : uint8_t { kProbe, kRecord };

// The package as one file, cudawhy_probe.py. It holds this program's path, to explain with.
std::string ProbeModuleSource();

// A private temporary folder that holds the module, and a sitecustomize.py that loads it and then
// the job's own sitecustomize. The folder is removed with the object, which must outlive the job.
class ProbeFolder {
 public:
  // Creates it under $TMPDIR, or /tmp if that is unusable. Throws UserError, leaving nothing
  // behind: the caller can show the message and run the job without the probe.
  ProbeFolder();
  ~ProbeFolder();
  ProbeFolder(const ProbeFolder&) = delete;
  ProbeFolder& operator=(const ProbeFolder&) = delete;
  ProbeFolder(ProbeFolder&&) = delete;
  ProbeFolder& operator=(ProbeFolder&&) = delete;

  // Names and values to set in the job's environment, on top of this process's own.
  std::vector<std::pair<std::string, std::string>> Environment(Watch watch) const;

  // Whether a process of the job has imported torch, and so tried to load the module. True if that
  // cannot be told, because the folder is gone.
  [[nodiscard]] bool WasLoaded() const;

 private:
  std::filesystem::path path_;
};

}  // namespace cudawhy
