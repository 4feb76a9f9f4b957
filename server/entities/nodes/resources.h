#pragma once

#include "gcs/v1/node.pb.h"
#include "server/engine/record_events.h"
#include "server/engine/rule.h"

namespace gcs::control {

// The node's last report, which is its row in kResources or none, brought in line with its totals.
v1::NodeResources ResourcesOf(const state::Row& report, const v1::Node& node);

void AddResourceRules(Rules& rules);
// Keeps the node's row in step with its record.
void UpdateResourceRow(state::Database& soft_tables, const NodeEvent& node);

bool HasResourceReport(Context& context, absl::string_view node_id);

}  // namespace gcs::control
