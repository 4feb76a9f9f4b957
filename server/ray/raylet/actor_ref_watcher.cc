#include "server/ray/raylet/actor_ref_watcher.h"

#include "ray/raylet.pb.h"
#include "server/entities/actors/life.h"
#include "server/ray/pubsub/channels.h"
#include "server/schema/actors.h"

namespace gcs::ray {

using control::kActors;

void ActorRefWatcher::Watch(const v1::Actor& actor) {
  if (actor.detached() || calls_.contains(actor.id())) return;
  wire::WaitForActorRefDeletedRequest request;
  request.set_intended_worker_id(actor.owner().worker_id());
  request.set_actor_id(actor.id());
  // An error says nothing of the references. It may come from another worker that has the port now.
  calls_[actor.id()] =
      shared_.peers.Tell(actor.owner(), request, {.timeout = kNoTimeout, .refusals = INT_MAX},
                         std::bind_front(&ActorRefWatcher::OnAnswer, this, actor.id()));
}

void ActorRefWatcher::Forget(const std::string& actor_id) {
  if (const auto call = calls_.extract(actor_id)) shared_.peers.Cancel(call.mapped());
}

void ActorRefWatcher::OnAnswer(const std::string& actor_id, const absl::Status& status) {
  calls_.erase(actor_id);
  shared_.runner.Apply([&](control::Context& context) {
    const state::Row row = context.txn.Find(kActors, actor_id);
    if (!control::IsLive(row)) return;
    v1::Actor actor = kActors.Decode(row);
    if (!status.ok()) {
      control::DestroyActorOfDeadOwner(context, actor.owner().worker_id(), row);
    } else {
      control::Die(actor, control::DeathCause(v1::ActorDeathCause::REASON_REFERENCE_DELETED, ""),
                   context.now_ms);
      control::StoreActor(context, actor);
    }
  });
}

}  // namespace gcs::ray
