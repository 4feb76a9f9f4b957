#pragma once

#include <deque>
#include <optional>
#include <string>

#include "absl/container/btree_set.h"
#include "absl/container/node_hash_map.h"
#include "base/async/event_loop.h"
#include "storage/batch.h"

namespace gcs::control {

// When each node, task lease, key and client record expires unless it is renewed. Our own stall
// must not kill them, so they are measured on a clock that stands still while the server or its
// storage does. They are not stored: after a restart each has its whole term again. It belongs to
// the loop.
class Deadlines {
 public:
  static constexpr absl::Duration kTick = absl::Milliseconds(50);

  struct Due {
    uint8_t table_id;
    std::string key;
  };

  explicit Deadlines(const EventLoop& loop) : loop_(loop), last_tick_(loop.Monotonic()) {}

  // Starts a term, in place of any other. `revision` is that of the write which began it.
  void Arm(uint8_t table_id, absl::string_view key, absl::Duration term, Revision revision);
  void Disarm(uint8_t table_id, absl::string_view key);
  // The revision that began the term. Nothing if none is running.
  std::optional<Revision> ArmedAt(uint8_t table_id, absl::string_view key);
  // Starts the term again, if it is running.
  void Renew(uint8_t table_id, absl::string_view key);
  // As Renew, on word from the holder. It has found this server, so its grace is over.
  void Confirm(uint8_t table_id, absl::string_view key);
  // Adds to every term that is running.
  void ExtendAll(absl::Duration grace);
  // Lets none of them run out within that time.
  void SpareAll(absl::Duration grace);

  bool empty() const { return entries_.empty(); }
  // Called when it is no longer empty.
  void OnFirst(Work work) { on_first_ = std::move(work); }

  // Unless it is empty, call it every kTick. The time since the last call counts only if the server
  // was `serving`, and never as more than two ticks. A term does not run until its revision is
  // `durable`, since its holder has not yet been told of it.
  void Tick(bool serving, Revision durable);

  bool AnyDue();
  // Disarms and returns the one that ran out first. AnyDue must have just returned true.
  Due TakeDue();

 private:
  struct Entry {
    absl::Duration term;
    absl::Duration due;
    // A renewal leaves the queue alone, so this may be earlier than `due`.
    absl::Duration queued_for;
    Revision revision;
  };

  absl::Duration Now() const;
  // Valid until the next call.
  const std::string& Name(uint8_t table_id, absl::string_view key);

  const EventLoop& loop_;
  Work on_first_;
  absl::Duration last_tick_;
  absl::Duration served_;
  std::string name_;  // Reused, to save allocations.
  absl::node_hash_map<std::string, Entry> entries_;
  absl::btree_set<std::pair<absl::Duration, absl::string_view>> queue_;
  // Those that were armed since the last tick, or were not yet durable at it.
  std::deque<std::pair<Revision, Due>> young_;
};

}  // namespace gcs::control
