#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "callbacks.h"
#include "gcs/v1/common.pb.h"

// A subscription first yields a kPut for each record that exists, and then its `done` runs. From
// there on it yields every change, in order, once, also across reconnects.
//
// When that is impossible, because the subscriber fell too far behind or the server restarted, it
// yields kGap, a kPut for each record that exists, a kDelete for each that it has yielded before
// and that is gone, and kSynced. So a copy that applies each kPut and kDelete always ends up right.
namespace gcs {

enum class ChangeType {
  kPut,     // The record exists with this content, or this message was published.
  kDelete,  // The record was deleted, or no longer matches the filter.
  kGap,     // Changes or messages were missed.
  kSynced,  // The subscriber is up to date again after a gap.
};

template <typename Record>
struct Change {
  ChangeType type;
  // For a kDelete, the record as it last matched; after a gap, only its id.
  // Empty for kGap and kSynced.
  Record record{};
  // The revision of the change, where it is known.
  Revision revision = 0;
  // Where another subscription would continue after this change. Absent within a snapshot.
  std::optional<v1::Cursor> cursor{};
  // For a kGap in messages: how many were missed. Zero if the server no longer knows.
  uint64_t missed = 0;
};

template <typename Record>
using ChangeCallback = std::function<void(const Change<Record>&)>;

struct SubscribeOptions {
  // Continues from here, without the snapshot. The library then does not know which records the
  // caller had before, so after any gap the caller has to drop those that were not restated.
  std::optional<v1::Cursor> resume_from{};
  // Also yields a kSynced just before `done`, whose cursor says where the snapshot stands.
  bool mark_first_sync = false;
  // Runs after a kGap if the server will not go on with the subscription, as when it refuses the
  // token. The library keeps trying, and a kSynced follows if it succeeds.
  StatusCallback on_error{};
};

// Ends its subscription when destroyed. It may outlive the client.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::function<void()> cancel) : cancel_(std::move(cancel)) {}
  Subscription(Subscription&& other) noexcept : cancel_(std::exchange(other.cancel_, nullptr)) {}
  Subscription& operator=(Subscription other) noexcept {
    std::swap(cancel_, other.cancel_);
    return *this;
  }
  ~Subscription() { Cancel(); }

  // No change callback starts after this returns, and a `done` that has not run gets CANCELLED.
  // Any thread may call it, any number of times, also from a callback. From outside a callback it
  // waits for one that is running, so do not hold a lock that the callback takes.
  void Cancel() const {
    // A copy, since the callback that it waits for may destroy this object.
    if (const auto cancel = cancel_) cancel();
  }

  // Leaves the subscription running until AsyncUnsubscribe or the end of the client.
  void Detach() { cancel_ = nullptr; }

 private:
  std::function<void()> cancel_;
};

}  // namespace gcs
