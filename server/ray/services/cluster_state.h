#pragma once

#include "ray/autoscaler.pb.h"
#include "server/engine/context.h"
#include "server/ray/config/settings.h"
#include "server/ray/raylet/raylet_reports.h"

namespace gcs::ray {

// Fills in the nodes and the waiting work, as the autoscaler sees them. The state must have its
// version. Usage and demand come from the same answer of each raylet, so that they agree. `now` is
// on the loop's monotonic clock. It uses ReadTables.
void DescribeCluster(control::Context& context, const Settings& settings,
                     const RayletReports& reports, absl::Duration now,
                     wire::autoscaler::ClusterResourceState& state);

}  // namespace gcs::ray
