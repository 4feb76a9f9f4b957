#pragma once

#include "gcs/v1/task.pb.h"
#include "server/engine/rule.h"
#include "server/engine/stats.h"

namespace gcs::control {

void AddTaskEventRules(Rules& rules, const Stats& stats);

// Puts back an attempt that an earlier leader knew, beneath what has been reported of it since.
void RestoreAttempt(state::Transaction& soft, const state::Row& earlier);

}  // namespace gcs::control
