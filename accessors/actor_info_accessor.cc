#include "accessors/actor_info_accessor.h"

#include "accessors/first_outcome.h"

namespace gcs {

Subscription ActorInfoAccessor::AsyncWaitUntilAlive(std::string actor_id,
                                                    Callback<v1::Actor> on_alive) {
  const FirstOutcome<v1::Actor> outcome(std::move(on_alive));
  const auto on_change = [outcome](const Change<v1::Actor>& change) {
    const v1::Actor& actor = change.record;
    if (change.type == ChangeType::kDelete || actor.state() == v1::ACTOR_STATE_DEAD) {
      outcome(absl::FailedPreconditionError("the actor is dead: " + actor.death_cause().message()));
    } else if (actor.state() == v1::ACTOR_STATE_ALIVE) {
      outcome(actor);
    }
  };
  return AsyncSubscribe(std::move(actor_id), on_change, outcome.OnError());
}

}  // namespace gcs
