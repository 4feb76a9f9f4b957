#pragma once

#include <set>

#include "server/engine/context.h"

namespace gcs::control {

// Keeps a write from overtaking an earlier one about the same record, while that one waits for
// room or for a clean-up. Otherwise a job's end could be ignored before its start is stored, or an
// old value replace a newer one. Writes about other records still pass, since only they can make
// the room. Writes are numbered in the order of their arrival.
class WriteOrder {
 public:
  void Add(uint64_t write, absl::Span<const Subject> subjects);
  void Remove(uint64_t write, absl::Span<const Subject> subjects);

  // A waiting write that came before this one and shares a subject with it.
  std::optional<uint64_t> FindPredecessor(uint64_t write, absl::Span<const Subject> subjects) const;

 private:
  using Entries = std::set<std::pair<std::string, uint64_t>>;

  Entries keys_;
  Entries prefixes_;
};

}  // namespace gcs::control
