#pragma once

#include "gcs/v1/node.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexNode(const v1::Node& node, state::IndexKeys& index_keys) {
  IndexRuntime(node.runtime(), index_keys);
  index_keys.Add(kByState, StateValue(node.state()));
  if (node.state() == v1::NODE_STATE_DEAD) index_keys.Add(kEnded, BigEndian(node.revision()));
}

inline constexpr state::Table<v1::Node, IndexNode> kNodes{kNodesTable, "nodes", kWatchable};

// A soft row for each live node. The totals in it follow the node's durable record.
inline constexpr state::Table<v1::NodeResources> kResources{kResourcesTable, "resources",
                                                            kWatchable};

}  // namespace gcs::control
