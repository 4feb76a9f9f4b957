#include "server/scheduler/scheduler.h"

namespace gcs::control {

Scheduler::Scheduler(const Environment& env, state::Database& soft, FindTaskDemand find_task_demand)
    : new_room_(env.loop,
                [this] {
                  groups.Unpark();
                  actors.Unpark();
                }),
      sender(env),
      commands(env, soft, [this] { new_room_.FireSoon(); }),
      capacity([this] { new_room_.FireSoon(); }),
      reconciler(
          env, sender, [this](const std::string& node_id) { return groups.IsPlacingOn(node_id); },
          [this] { new_room_.FireSoon(); }),
      stopper(env, sender),
      groups(env, sender, capacity, reconciler),
      actors(env, sender, capacity, reconciler, stopper),
      find_task_demand(find_task_demand) {
  sender.SetRuntime(v1::NODE_RUNTIME_NATIVE, commands);
}

void Scheduler::Start(bool expects_late_commands) {
  reconciler.Start(/*repeats=*/expects_late_commands);
  groups.Start();
  stopper.Start();
  actors.Start();
}

}  // namespace gcs::control
