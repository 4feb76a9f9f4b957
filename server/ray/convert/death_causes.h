#pragma once

#include "gcs/v1/actor.pb.h"
#include "ray/actor.pb.h"
#include "server/ray/convert/wire.h"
#include "server/state/view.h"

namespace gcs::ray {

// Ray picks the exception to raise by this, and shows its text. Programs match on those texts, so
// they keep Ray's phrases. Details come from the records of the worker and the node, while these
// are kept.
wire::ActorDeathCause ToRayCause(const state::Views& views, const v1::Actor& actor);

v1::ActorDeathCause FromRay(const wire::ActorDeathCause& cause);

}  // namespace gcs::ray
