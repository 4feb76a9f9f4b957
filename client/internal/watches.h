#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "accessors/subscription.h"
#include "client/internal/connection.h"
#include "client/internal/watch.h"

namespace gcs::client {

// Keeps subscriptions going across streams, and makes good the deletions that a gap would hide. It
// lives on the client's loop.
class Watches final : private Connection::Observer {
 public:
  // `release` may be called from any thread, and has Connection::ReleaseChanges called on the loop.
  Watches(EventLoop& loop, Connection& connection, std::function<void(size_t)> release);
  // Cancels every subscription.
  ~Watches() override;

  // `on_end` runs on the executor, after the subscription's last callback.
  void Add(uint64_t id, std::shared_ptr<Watch> watch, Work on_end);
  void Cancel(uint64_t id);

 private:
  struct State;
  using Changes = std::vector<Change<std::string>>;

  void Open(State& state);
  void OnOpened(State& state, const absl::Status& status);
  void Interrupt(State& state, const absl::Status& why);
  void End(State& state, const absl::Status& status);
  void RunDone(State& state, const absl::Status& status);

  void OnFrame(v1::ServerFrame& frame) override;
  void OnDisconnected() override;
  void OnRefused(const absl::Status& why) override;
  bool HasSubscriptions() const override { return !states_.empty(); }
  void OnNotification(const v1::Notification& notification);
  // Returns whether this completes the subscription's set-up.
  bool Translate(State& state, v1::AnyChange& change, Changes& changes) const;
  void Deliver(const State& state, Changes changes, size_t bytes);

  EventLoop& loop_;
  Connection& connection_;
  const std::function<void(size_t)> release_;
  std::map<uint64_t, std::unique_ptr<State>> states_;
  // Those that are open on the current stream.
  absl::flat_hash_map<uint64_t, State*> by_sequence_;

  uint64_t frames_ = 0;
  // The last frame that said that all is sent, and its revision.
  uint64_t caught_up_frame_ = 0;
  Revision caught_up_revision_ = 0;
  v1::AnyChange change_;  // Reused, to save allocations.
};

}  // namespace gcs::client
