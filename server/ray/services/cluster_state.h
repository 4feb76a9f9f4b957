#pragma once

#include "ray/autoscaler.pb.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/ray/raylet/syncer.h"

namespace gcs::ray {

// Fills in the nodes and the waiting work, as the autoscaler sees them. The state must have its
// version. Usage and demand come from the same answer of each raylet, so that they agree.
void DescribeCluster(control::Context& context, const Settings& settings,
                     const ResourceLoadPoller& loads, const Syncer& syncer,
                     wire::autoscaler::ClusterResourceState& state);

}  // namespace gcs::ray
