#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexActor(const v1::Actor& actor, state::Terms& terms);

// Change a record through StoreActor, unless that leaves its state as it is.
inline constexpr state::Table<v1::Actor, IndexActor> kActors{kActorsTable, "actors", kWatchable};

}  // namespace gcs::control
