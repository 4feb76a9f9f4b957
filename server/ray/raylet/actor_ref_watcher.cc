#include "server/ray/raylet/actor_ref_watcher.h"

#include "ray/raylet.pb.h"
#include "server/entities/actors/life.h"
#include "server/ray/convert/records.h"
#include "server/ray/pubsub/channels.h"
#include "server/schema/actors.h"

namespace gcs::ray {

using control::kActors;

ActorRefWatcher::ActorRefWatcher(const Shared& shared) : shared_(shared) {
  Follow(shared.world, kActors, [this](const state::Change& change) { OnActor(change); });
}

void ActorRefWatcher::OnActor(const state::Change& change) {
  const std::string actor_id(change.key());
  if (Ends(change)) {
    if (const auto call = calls_.extract(actor_id)) shared_.peers.Cancel(call.mapped());
    return;
  }
  if (!Begins(change) || calls_.contains(actor_id)) return;
  const v1::Actor actor = kActors.Decode(change.after);
  if (actor.detached()) return;
  wire::WaitForActorRefDeletedRequest request;
  request.set_intended_worker_id(actor.owner().worker_id());
  request.set_actor_id(actor_id);
  calls_[actor_id] = shared_.peers.Tell(
      actor.owner(), request, {},
      [this, actor_id](const absl::Status& status) { OnAnswer(actor_id, status); });
}

void ActorRefWatcher::OnAnswer(const std::string& actor_id, const absl::Status& status) {
  calls_.erase(actor_id);
  control::Context context(shared_.world);
  const state::Row row = context.txn.Find(kActors, actor_id);
  if (!control::IsLive(row)) return;
  v1::Actor actor = kActors.Decode(row);
  if (absl::IsUnavailable(status)) {
    control::DestroyActorOfDeadOwner(context, actor.owner().worker_id(), row);
  } else {
    control::Die(actor, control::DeathCause(v1::ActorDeathCause::REASON_REFERENCE_DELETED, ""),
                 context.now_ms);
    control::StoreActor(context, actor);
  }
  context.Commit();
}

}  // namespace gcs::ray
