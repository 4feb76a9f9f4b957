#pragma once

#include <map>
#include <string>
#include <vector>

#include "gcs/v1/actor.pb.h"
#include "server/control/world.h"

namespace gcs::control {

// Ends the workers whose actors have been destroyed or killed.
class WorkerStopper {
 public:
  // Create it before the database is recovered.
  explicit WorkerStopper(World& world);

  void Start();

  // For a worker that was granted when it was no longer wanted.
  void StopUnused(v1::NodeRuntime runtime, const v1::Address& worker);

 private:
  void OnActor(const state::Change& change);
  void StopDue();
  void Stop(const v1::Actor& actor, bool force);
  void Send(v1::NodeRuntime runtime, const std::string& node_id, v1::NodeCommand command);

  World& world_;
  bool started_ = false;
  // The actors to be stopped, and whether by force.
  std::vector<std::pair<v1::Actor, bool>> due_;
  Timer stop_;
  // By worker id: the end of our patience with each graceful stop.
  std::map<std::string, Timer> grace_;
  Lifeline lifeline_;
};

}  // namespace gcs::control
