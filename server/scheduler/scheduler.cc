#include "server/scheduler/scheduler.h"

namespace gcs::control {

Scheduler::Scheduler(World& world)
    : unpark_(world.loop, [this] { Unpark(); }),
      commands_(world, [this] { OnNewRoom(); }),
      capacity_(world, [this] { OnNewRoom(); }),
      reconciler_(world, [this] { OnNewRoom(); }),
      groups_(world, capacity_, reconciler_),
      actors_(world, capacity_, reconciler_) {
  world.commands = &commands_;
  world.runtimes[v1::NODE_RUNTIME_NATIVE] = &commands_;
}

void Scheduler::Start(bool expects_late_commands) {
  reconciler_.Start();
  if (expects_late_commands) reconciler_.RepeatLater([this] { return groups_.IsPlacing(); });
  groups_.Start();
  actors_.Start();
}

void Scheduler::Unpark() {
  // About ten times what it costs to try one of them on one node, or to take it up at all.
  constexpr absl::Duration kPerNode = absl::Microseconds(2);
  constexpr absl::Duration kPerWaiter = absl::Microseconds(50);
  const size_t waiters = groups_.parked() + actors_.parked();
  pause_ = std::min(waiters * (kPerWaiter + capacity_.size() * kPerNode), absl::Seconds(1));
  groups_.Unpark();
  actors_.Unpark();
}

}  // namespace gcs::control
