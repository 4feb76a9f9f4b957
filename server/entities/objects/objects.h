#pragma once

#include "gcs/v1/object.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddObjectRules(Rules& rules);

// For each object under the dead node in kByNode.
void RemoveLocationOfDeadNode(Context& context, absl::string_view node_id,
                              const state::Row& object);

}  // namespace gcs::control
