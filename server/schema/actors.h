#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexActor(const v1::Actor& actor, state::IndexKeys& index_keys) {
  IndexRuntime(actor.runtime(), index_keys);
  index_keys.Add(kByJob, actor.job_id());
  index_keys.Add(kByNode, actor.address().node_id());
  index_keys.Add(kByState, StateValue(actor.state()));
  if (actor.destroyed()) {
    index_keys.Add(kEnded, BigEndian(actor.revision()));
    return;
  }
  index_keys.Add(kRegisteredByJob, actor.job_id());
  index_keys.Add(kByWorker, actor.address().worker_id());
  index_keys.Add(kByGroup, actor.group_id());
  index_keys.Add(kByName, NameValue(actor.namespace_(), actor.name()));
  // Even a detached one has to wait for its owner to finish describing it.
  const bool awaits_owner = actor.manager() == v1::ACTOR_MANAGER_SERVER &&
                            actor.state() == v1::ACTOR_STATE_DEPENDENCIES_UNREADY;
  if (actor.detached() && !awaits_owner) return;
  index_keys.Add(kByOwnerWorker, actor.owner().worker_id());
  index_keys.Add(kByOwnerNode, actor.owner().node_id());
  if (actor.owner().node_id().empty()) index_keys.Add(kByOwnerJob, actor.job_id());
}

// Change a record through StoreActor, unless that leaves its state as it is.
inline constexpr state::Table<v1::Actor, IndexActor> kActors{kActorsTable, "actors", kWatchable};

// By the actor's id and the checkpoint's. They stay for as long as the actor's record does.
inline constexpr state::Table<v1::ActorCheckpoint> kActorCheckpoints{
    kActorCheckpointsTable, "actor_checkpoints", kNotWatchable};

// By actor id. The value is plain bytes, and empty if they are large.
inline constexpr state::TableSpec kActorSpecs{kActorSpecsTable, "actor_specs", kNotWatchable,
                                              HasNoIndexKeys};

// The lease requests that nodes may be working on, by node id and lease id. It has no values.
inline constexpr state::TableSpec kOpenLeases{kOpenLeasesTable, "open_leases", kNotWatchable,
                                              HasNoIndexKeys};

}  // namespace gcs::control
