#pragma once

#include "gcs/v1/task.pb.h"
#include "server/engine/deadlines.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddTaskLeaseRules(Rules& rules);

void TrackLeaseDeadlines(state::Database& durable, Deadlines& deadlines);
// Ends the lease, and makes its task PENDING again.
void EndLease(Context& context, absl::string_view task_id);

// FAILED_PRECONDITION unless `token` is that of the task's lease, and its holder lives.
absl::Status CheckLeaseToken(Context& context, absl::string_view task_id, uint64_t token);

}  // namespace gcs::control
