#pragma once

#include <optional>

#include "base/host_port.h"
#include "server/ray/config/settings.h"
#include "server/ray/convert/nodes.h"

namespace gcs::ray {

// Where the node's dashboard agent takes metrics and events, if it is a head that has one.
inline std::optional<HostPort> HeadAgentOn(const Settings& settings, const v1::Node& record) {
  const wire::GcsNodeInfo node = ToRay(record);
  const int port = settings.release.Has(RayTrait::kAgentPortInNodeRecord)
                       ? node.metrics_agent_port()
                       : settings.metrics_agent_port;
  if (!node.is_head_node() || port <= 0) return std::nullopt;
  return HostPort{node.node_manager_address(), port};
}

}  // namespace gcs::ray
