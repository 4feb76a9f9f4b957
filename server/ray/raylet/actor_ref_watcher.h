#pragma once

#include <map>
#include <string>

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Keeps a call open to the owner of each actor that is not detached. The owner answers it when the
// last reference to the actor is gone, and the actor is then destroyed.
class ActorRefWatcher {
 public:
  explicit ActorRefWatcher(const Shared& shared) : shared_(shared) {}

  void Watch(const v1::Actor& actor);
  void Forget(const std::string& actor_id);

 private:
  void OnAnswer(const std::string& actor_id, const absl::Status& status);

  const Shared shared_;
  std::map<std::string, Peers::Ticket> calls_;
};

}  // namespace gcs::ray
