#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace gcs {

// What clients did to a few keys and were told of them. No value is written twice. Times count the
// events of the whole history, so they give their order and nothing more.
struct History {
  // Absent for a key that does not exist.
  using Value = std::optional<std::string>;

  struct Operation {
    enum class Kind { kRead, kWrite, kSwap };
    enum class Outcome { kUnknown, kDone, kRefused };

    std::string client;
    Kind kind;
    std::string key;
    // What was read, or what is to be written.
    Value value{};
    // A swap is refused unless the key has this.
    Value expected{};
    Outcome outcome = Outcome::kUnknown;
    uint64_t called = 0;
    uint64_t returned = 0;  // Zero if the outcome is unknown.
    uint64_t revision = 0;  // Of a write or swap that was done.
  };

  struct Notification {
    enum class Kind { kChange, kGap, kRestated, kSynced };

    std::string client;
    Kind kind;
    std::string key{};
    Value value{};
    // Of the change, or the last that the copy includes when it is synced.
    uint64_t revision = 0;
    uint64_t time = 0;
  };

  // One object a line. docs/internals/testing.md has the fields.
  void WriteJsonLines(std::ostream& out) const;

  std::vector<Operation> operations;
  std::vector<Notification> notifications;
};

// Whether each operation can have taken effect at one instant between its call and its return. It
// searches for such an order, and makes no use of revisions.
absl::Status CheckLinearizable(const History& history);

// Whether each subscriber got a true snapshot and then every acknowledged write, in order and once,
// unless it was told of a gap. All outcomes must be known, and all subscribers up to date.
absl::Status CheckSubscriptions(const History& history);

}  // namespace gcs
