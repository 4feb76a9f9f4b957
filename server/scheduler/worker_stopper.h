#pragma once

#include <deque>
#include <string>

#include "base/async/later.h"
#include "gcs/v1/command.pb.h"
#include "server/engine/record_events.h"
#include "server/scheduler/command_sender.h"

namespace gcs::control {

// Ends the workers whose actors have been destroyed or killed, first gently where the cause allows,
// and insists until their deaths are recorded. It takes its orders from the actors' records, so a
// new leader finishes what the old one began. It belongs to the loop.
class WorkerStopper {
 public:
  WorkerStopper(const Environment& env, CommandSender& sender);

  void Start();
  void OnActor(const ActorEvent& change);

  // For a worker that was granted when it was no longer wanted.
  void StopUnused(v1::NodeRuntime runtime, const v1::Address& worker);

 private:
  struct Order {
    v1::NodeRuntime runtime;
    std::string node_id;
    v1::StopWorker stop{};
  };

  bool SendDue(TimeSlice& slice);
  void Send(const Order& order);
  void ForceAfter(absl::Duration delay, Order order);
  bool Lives(const Order& order) const;

  const Environment env_;
  CommandSender& sender_;
  bool started_ = false;
  size_t prune_at_ = 1;
  std::deque<Order> due_;
  SlicedTask send_;
  Later later_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
