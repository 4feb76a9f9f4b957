#pragma once

#include "gcs/v1/task.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddTaskEventRules(Rules& rules);

}  // namespace gcs::control
