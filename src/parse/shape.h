#pragma once

// Logs are templates filled with numbers. All that can be said of a line without looking at its
// digits is its shape, which is worked out once and then found by hash.

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "parse/assertion.h"
#include "parse/line_rules.h"
#include "parse/shape_hash.h"
#include "parse/traceback_line.h"

namespace cudawhy {

enum class ShapeKind : uint8_t {
  kPlain,
  kBlank,
  kWrapped,
  kGlued,
  kAssertion,
  kTraceback,
  kNativeFrame,
  kWatch
};

struct Shape {
  ShapeKind kind = ShapeKind::kPlain;
  bool silent = true;  // No rule matches, whatever the digits.
  bool labels_known = false;
  uint16_t size = 0;
  uint16_t rules_end = 0;  // Rules see only the prefix of a frame or an assertion.
  Labels labels;
  TracebackLine traceback;
  AssertionLine assertion;
  RuleMatches matches;
  std::vector<uint16_t> cuts;
};

// How far a text has been taken apart already.
enum class Stage : uint8_t {
  kRaw,
  kClean,      // No more layers will be taken off.
  kStatement,  // It is one part of a glued line, and will not be cut again.
};

Shape Classify(std::string_view text, Stage stage, const LineRules& rules);

// The two commonest lines of a flood, recognised without the cost of Classify, which agrees.
bool IsLoneNativeFrame(std::string_view text);
std::optional<AssertionLine> ParseLoneAssertion(std::string_view text);

// Fills in `labels`, which only lines that take part in a failure need.
void FindLabels(std::string_view text, const LineRules& rules, Shape& shape);

// Shapes by hash, for one thread: an open-addressing table that is at most half full.
// Pointers stay valid until MakeRoom.
class ShapeCache {
 public:
  Shape* Find(uint64_t hash, size_t size) {
    for (size_t at = Home(hash);; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.hash == hash && slot.shape->size == size) return slot.shape;
      if (slot.hash == 0) return nullptr;
    }
  }

  Shape* Insert(uint64_t hash, Shape shape);

  // Forgets everything if the cache is at its limit.
  void MakeRoom() {
    if (weight_ >= kMostShapes) *this = {};
  }

 private:
  struct Slot {
    uint64_t hash = 0;
    Shape* shape = nullptr;
  };

  static constexpr size_t kMostShapes = 12000;  // About 2 MiB for each thread.
  static constexpr size_t kFirstSlots = 256;    // A small log should not pay for a large table.

  // A hash's lowest bit is always set, and its next ones hold the stage.
  [[nodiscard]] size_t Home(uint64_t hash) const { return (hash >> 20U) & mask_; }
  void Place(Slot slot);

  std::vector<Slot> slots_ = std::vector<Slot>(kFirstSlots);
  size_t mask_ = kFirstSlots - 1;
  std::deque<Shape> shapes_;
  size_t weight_ = 0;  // Shapes with long lists count as several.
};

}  // namespace cudawhy
