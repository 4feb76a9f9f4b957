#pragma once

#include "gcs/v1/common.pb.h"
#include "ray/common.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

inline absl::StatusOr<v1::Address> FromRay(const wire::Address& address) {
  v1::Address ours;
  GCS_ASSIGN_OR_RETURN(*ours.mutable_node_id(), ReadId(kNodeId, address.node_id()));
  GCS_ASSIGN_OR_RETURN(*ours.mutable_worker_id(), ReadId(kWorkerId, address.worker_id()));
  ours.set_host(address.ip_address());
  ours.set_port(address.port());
  return ours;
}

inline wire::Address ToRay(const v1::Address& address) {
  wire::Address theirs;
  theirs.set_node_id(OrNil(kNodeId, address.node_id()));
  theirs.set_worker_id(OrNil(kWorkerId, address.worker_id()));
  theirs.set_ip_address(address.host());
  theirs.set_port(static_cast<int>(address.port()));
  return theirs;
}

}  // namespace gcs::ray
