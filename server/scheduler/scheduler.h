#pragma once

#include "server/scheduler/actor_driver.h"
#include "server/scheduler/group_driver.h"
#include "server/scheduler/node_commands.h"
#include "server/schema/task_demand.h"

namespace gcs::control {

// All that makes the nodes follow the records: it places groups and runs the server's own actors.
// It belongs to the loop. On a standby it keeps count, and sends nothing.
class Scheduler {
  // First, since a driver that is destroyed gives its resources back, which counts as new room.
  Timer new_room_;

 public:
  Scheduler(const Environment& env, state::Database& soft, FindTaskDemand find_task_demand);

  // Call it once the other runtimes are in place. Late commands are those of a previous leader.
  void Start(bool expects_late_commands);

  // reactions.cc tells these of each change.
  CommandSender sender;
  NodeCommands commands;
  Capacity capacity;
  Reconciler reconciler;
  WorkerStopper stopper;
  GroupDriver groups;
  ActorDriver actors;
  const FindTaskDemand find_task_demand;
};

}  // namespace gcs::control
