#include "server/ray/convert/nodes.h"

#include "server/ray/convert/records.h"

namespace gcs::ray {

absl::StatusOr<v1::Node> FromRay(const wire::GcsNodeInfo& info) {
  v1::Node node;
  GCS_ASSIGN_OR_RETURN(*node.mutable_id(), RequireId(kNodeId, info.node_id()));
  node.set_name(info.node_name());
  node.set_host(info.node_manager_address());
  node.set_port(info.node_manager_port());
  *node.mutable_labels() = info.labels();
  *node.mutable_total_resources() = info.resources_total();
  node.set_payload(info.SerializeAsString());
  node.set_runtime(v1::NODE_RUNTIME_RAY);
  node.set_liveness(v1::NODE_LIVENESS_PROBED);
  node.set_start_time_ms(static_cast<int64_t>(info.start_time_ms()));
  node.set_state(v1::NODE_STATE_ALIVE);
  return node;
}

wire::GcsNodeInfo ToRay(const v1::Node& node) {
  auto info = Unpack<wire::GcsNodeInfo>(node.payload());
  info.set_state(node.has_death() ? wire::GcsNodeInfo::DEAD : wire::GcsNodeInfo::ALIVE);
  if (node.has_death()) {
    info.set_end_time_ms(node.end_time_ms());
    *info.mutable_death_info() = ToRay(node.death());
  }
  return info;
}

wire::GcsNodeAddressAndLiveness ToRayAddress(const v1::Node& node) {
  const wire::GcsNodeInfo info = ToRay(node);
  wire::GcsNodeAddressAndLiveness address;
  address.set_node_id(info.node_id());
  address.set_node_manager_address(info.node_manager_address());
  address.set_node_manager_port(info.node_manager_port());
  address.set_object_manager_port(info.object_manager_port());
  address.set_state(info.state());
  if (info.has_death_info()) *address.mutable_death_info() = info.death_info();
  return address;
}

// The reasons have the same numbers on both sides.
static_assert(int{v1::NodeDeath::REASON_EXPECTED} == wire::NodeDeathInfo::EXPECTED_TERMINATION &&
              int{v1::NodeDeath::REASON_UNEXPECTED} ==
                  wire::NodeDeathInfo::UNEXPECTED_TERMINATION &&
              int{v1::NodeDeath::REASON_PREEMPTED} ==
                  wire::NodeDeathInfo::AUTOSCALER_DRAIN_PREEMPTED &&
              int{v1::NodeDeath::REASON_IDLE} == wire::NodeDeathInfo::AUTOSCALER_DRAIN_IDLE);

v1::NodeDeath FromRay(const wire::NodeDeathInfo& death) {
  v1::NodeDeath ours;
  if (v1::NodeDeath::Reason_IsValid(death.reason())) {
    ours.set_reason(static_cast<v1::NodeDeath::Reason>(death.reason()));
  }
  ours.set_message(death.reason_message());
  return ours;
}

wire::NodeDeathInfo ToRay(const v1::NodeDeath& death) {
  wire::NodeDeathInfo theirs;
  theirs.set_reason(static_cast<wire::NodeDeathInfo::Reason>(death.reason()));
  theirs.set_reason_message(death.message());
  return theirs;
}

}  // namespace gcs::ray
