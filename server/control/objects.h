#pragma once

#include "gcs/v1/object.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexObject(const v1::ObjectLocations& object, state::Terms& terms);
inline constexpr state::Table<v1::ObjectLocations, IndexObject> kObjects{kObjectsTable, "objects",
                                                                         kWatchable};

void AddObjectRules(Rules& rules);

// For each object under the dead node in kByNode.
void RemoveLocationOfDeadNode(Context& context, absl::string_view node_id,
                              const state::Row& object);

}  // namespace gcs::control
