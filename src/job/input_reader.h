#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/unpacker.h"
#include "job/job.h"
#include "job/job_project.h"
#include "job/log_tail.h"

namespace cudawhy {

// The inputs that were stored reports.
struct StoredInputs {
  int64_t count = 0;
  std::string first_name;
  std::string first_text;
};

// ParseReport, but it throws BadDigest.
Report OpenStoredReport(const std::string& name, std::string_view text);

// The reading half of a Job: inputs to one Digest, within the limits. Job says what its calls do.
class InputReader final : private UnpackedFiles {
 public:
  InputReader(const PatternSet& patterns, JobOptions options)
      : patterns_(patterns), options_(std::move(options)) {}

  void BeginInput(std::string name, InputKind kind);
  void Feed(std::string_view bytes);
  std::span<char> Space();
  void Commit(size_t bytes);
  [[nodiscard]] bool Skipping() const;
  void CutShort(std::string warning);
  Digest& Digested();

  // Frees the threads and buffers, which the next log would make anew.
  void Finish() { digester_.reset(); }

  [[nodiscard]] std::unique_lock<std::mutex> TakeTurn() const {
    return options_.turn != nullptr ? std::unique_lock(*options_.turn)
                                    : std::unique_lock<std::mutex>();
  }

  [[nodiscard]] const CarriedFiles& Carried() const { return carried_; }
  [[nodiscard]] const StoredInputs& Stored() const { return stored_; }
  [[nodiscard]] std::string LastLineOfJobOutput() const;
  [[nodiscard]] const Warnings& BadDigestsOfJobOutput() const { return bad_digests_; }

 private:
  enum class Content : uint8_t {
    kNoFile,
    kUndecided,
    kLog,
    kDigests,
    kReport,
    kOfProject,
    kSkipped
  };
  using Clock = std::chrono::steady_clock;

  bool WantsMember(std::string_view path) override;
  void BeginFile(const std::string& name, bool member) override;
  void AddToFile(std::string_view bytes) override;
  void EndFile() override;
  void Warn(const std::string& name, std::string warning) override;
  void CountUnpacked(int layers, size_t bytes) override;

  void EndInput();
  void Decide();
  void BeginSentFile();
  [[nodiscard]] bool HasProjectName(std::string_view path) const;
  void BeginLog(const std::string& name);
  void LoadHeldDigests();
  void TakeHeldReport();
  void CountFile();
  void CountTime();

  const PatternSet& patterns_;
  JobOptions options_;
  std::unique_ptr<Digester> digester_;  // Made for the first log.
  Digest digest_;
  LogTail tail_;
  CarriedFiles carried_;
  Warnings bad_digests_;
  StoredInputs stored_;

  // What the limits count.
  int64_t files_ = 0;
  size_t digest_bytes_ = 0;
  std::array<int64_t, kMostLayers + 1> unpacked_bytes_{};
  Clock::duration reading_time_{};
  Clock::time_point counted_until_;

  // The current file, or the last one.
  std::string file_name_;
  bool member_ = false;
  Content content_ = Content::kNoFile;
  std::string held_;  // The head of an undecided file, or all of one with digests or a report.

  // The current input.
  std::string input_name_;
  InputKind kind_ = InputKind::kNamed;
  bool gave_other_than_log_ = false;
  std::optional<std::string> last_log_;  // The name of its log that the digester still has open.
  std::string cut_short_;
  std::span<char> space_;  // What Space last gave: the digester's, or `staged_`.
  std::vector<char> staged_;
  std::optional<Unpacker> unpacker_;  // Last, since it calls the rest.
};

}  // namespace cudawhy
