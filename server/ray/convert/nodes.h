#pragma once

#include "gcs/v1/node.pb.h"
#include "ray/node.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

absl::StatusOr<v1::Node> FromRay(const wire::GcsNodeInfo& info);
wire::GcsNodeInfo ToRay(const v1::Node& node);
wire::GcsNodeAddressAndLiveness ToRayAddress(const v1::Node& node);

v1::NodeDeath FromRay(const wire::NodeDeathInfo& death);
wire::NodeDeathInfo ToRay(const v1::NodeDeath& death);

}  // namespace gcs::ray
