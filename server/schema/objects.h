#pragma once

#include "gcs/v1/object.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexObject(const v1::ObjectLocations& object, state::IndexKeys& index_keys) {
  for (const std::string& node_id : object.node_ids()) index_keys.Add(kByNode, node_id);
}

inline constexpr state::Table<v1::ObjectLocations, IndexObject> kObjects{kObjectsTable, "objects",
                                                                         kWatchable};

}  // namespace gcs::control
