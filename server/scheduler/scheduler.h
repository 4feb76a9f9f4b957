#pragma once

#include "server/scheduler/actor_driver.h"
#include "server/scheduler/capacity.h"
#include "server/scheduler/group_driver.h"
#include "server/scheduler/node_commands.h"
#include "server/scheduler/reconciler.h"

namespace gcs::control {

// All that makes the nodes follow the records: it places groups and runs the server's own actors.
class Scheduler {
 public:
  // Create it before the database is recovered, and before the other observers of the nodes.
  explicit Scheduler(World& world);

  // Call it once the other runtimes are in place. Late commands are those of a previous leader.
  void Start(bool expects_late_commands);

 private:
  void OnNewRoom() { unpark_.FireWithin(pause_); }
  void Unpark();

  Timer unpark_;
  // Grows with the work that the last look took, so that a long queue cannot occupy the loop.
  absl::Duration pause_;
  NodeCommands commands_;
  Capacity capacity_;
  Reconciler reconciler_;
  GroupDriver groups_;
  ActorDriver actors_;
};

}  // namespace gcs::control
