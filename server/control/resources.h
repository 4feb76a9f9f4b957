#pragma once

#include "gcs/v1/node.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

// A soft row for each live node. The totals in it follow the node's durable record.
inline constexpr state::Table<v1::NodeResources> kResources{kResourcesTable, "resources",
                                                            kWatchable};

// The node's last report, brought in line with its totals.
v1::NodeResources ResourcesOf(state::Transaction& soft, const v1::Node& node);

void AddResourceRules(Rules& rules);
void TrackNodeResources(World& world);

bool HasResourceReport(Context& context, absl::string_view node_id);

}  // namespace gcs::control
