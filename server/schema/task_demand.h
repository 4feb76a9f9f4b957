#pragma once

#include <optional>
#include <string>

#include "gcs/v1/group.pb.h"
#include "gcs/v1/task.pb.h"

namespace gcs::control {

// What an attempt that waits for a node asks of it.
struct TaskDemand {
  v1::Bundle needs;
  // Empty unless it has to run in that placement group.
  std::string group_id;
};

// Only a runtime knows this, from its payload. Nothing if the attempt waits for no node.
using FindTaskDemand = std::optional<TaskDemand> (*)(const v1::TaskEvents& attempt);

}  // namespace gcs::control
