#include "server/scheduler/scheduler.h"

namespace gcs::control {

Scheduler::Scheduler(const Environment& env, state::Database& soft)
    : unpark_(env.loop, [this] { Unpark(); }),
      sender(env),
      commands(env, soft, [this] { OnNewRoom(); }),
      capacity([this] { OnNewRoom(); }),
      reconciler(
          env, sender, [this](const std::string& node_id) { return groups.IsPlacingOn(node_id); },
          [this] { OnNewRoom(); }),
      stopper(env, sender),
      groups(env, sender, capacity, reconciler),
      actors(env, sender, capacity, reconciler, stopper) {
  sender.SetRuntime(v1::NODE_RUNTIME_NATIVE, commands);
}

void Scheduler::Start(bool expects_late_commands) {
  reconciler.Start(/*repeats=*/expects_late_commands);
  groups.Start();
  stopper.Start();
  actors.Start();
}

void Scheduler::Unpark() {
  // About ten times what it costs to try one of them on one node, or to take it up at all.
  constexpr absl::Duration kPerNode = absl::Microseconds(2);
  constexpr absl::Duration kPerWaiter = absl::Microseconds(50);
  const size_t waiters = groups.parked() + actors.parked();
  pause_ = std::min(waiters * (kPerWaiter + capacity.size() * kPerNode), absl::Seconds(1));
  groups.Unpark();
  actors.Unpark();
}

}  // namespace gcs::control
