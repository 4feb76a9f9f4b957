#pragma once

#include <string>

#include "ray/actor.pb.h"
#include "server/ray/pubsub/change_publisher.h"
#include "server/ray/raylet/raylet_runtime.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Ray's methods that change actors. They only change records, and the core's scheduler does the
// rest. A CreateActor call is held until the actor is durably alive or dead. It belongs to the
// loop.
class ActorService {
 public:
  ActorService(const Shared& shared, ChangePublisher& changes, const RayletRuntime& runtime);

  // Answers those who wait for this actor, if its creation has ended.
  void AnswerCreators(const state::Row& row);

 private:
  using CreateCall = CallPtr<wire::CreateActorRequest, wire::CreateActorReply>;

  void Register(const CallPtr<wire::RegisterActorRequest, wire::RegisterActorReply>& call);
  void Create(const CreateCall& call);

  const Shared shared_;
  ChangePublisher& changes_;
  const RayletRuntime& runtime_;
  Waiters<CreateCall> creators_;
};

}  // namespace gcs::ray
