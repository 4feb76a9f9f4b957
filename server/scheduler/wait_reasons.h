#pragma once

#include "server/engine/rule.h"

namespace gcs::control {

class Scheduler;

// The rules that tell why an actor, a group or a task has no node, by the scheduler's own count.
void AddWaitReasonRules(Rules& rules, Scheduler& scheduler);

}  // namespace gcs::control
