#pragma once

#include "gcs/v1/task.pb.h"
#include "server/engine/rule.h"
#include "server/engine/stats.h"

namespace gcs::control {

void AddTaskEventRules(Rules& rules, const Stats& stats);

}  // namespace gcs::control
