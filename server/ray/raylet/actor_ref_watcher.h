#pragma once

#include <map>
#include <string>

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Garbage collection of actors. It keeps a call open to the owner of each actor that is not
// detached, which the owner answers when the last reference is gone. Only that answer, or the
// owner's known death, destroys the actor. It belongs to the loop.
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
