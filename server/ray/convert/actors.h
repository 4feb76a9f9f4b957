#pragma once

#include "gcs/v1/actor.pb.h"
#include "proto/ray_release.h"
#include "ray/actor.pb.h"
#include "server/ray/convert/wire.h"
#include "server/state/database.h"

// An actor's `payload` is an ActorTableData with the fields that the core has no place for, and its
// `grant` is one with the worker's resource mapping.
namespace gcs::ray {

// The record of a new actor.
absl::StatusOr<v1::Actor> FromRay(const state::Database& durable, const RayRelease& release,
                                  const wire::TaskSpec& spec);

wire::ActorTableData ToRay(const state::Views& views, const v1::Actor& actor);
// Only what subscribers need after they have had the whole record.
wire::ActorTableData ToRayDelta(const state::Views& views, const v1::Actor& actor);

// The two sides have the same states in the same order, and ours has "unspecified" before them.
inline v1::ActorState FromRay(wire::ActorTableData::ActorState state) {
  return wire::ActorTableData::ActorState_IsValid(state) ? static_cast<v1::ActorState>(state + 1)
                                                         : v1::ACTOR_STATE_UNSPECIFIED;
}

// The task that constructs the actor's present incarnation. Empty if the actor is destroyed.
wire::TaskSpec SpecOf(const state::Database& durable, const v1::Actor& actor);

}  // namespace gcs::ray
