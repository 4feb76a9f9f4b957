#pragma once

#include "gcs/v1/task.pb.h"
#include "server/engine/deadlines.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddTaskLeaseRules(Rules& rules);

void TrackLeaseDeadlines(state::Database& durable, Deadlines& deadlines);

// FAILED_PRECONDITION unless the node may be given leases.
absl::Status CheckLessee(Context& context, absl::string_view node_id);
// Makes a PENDING task RUNNING on the node, and stores it with its lease.
void GrantLease(Context& context, v1::Task& task, const std::string& node_id, int64_t term_ms,
                v1::TaskLease& lease);
// Ends a lease whose term or node has ended. The task is PENDING again, or FAILED past its limit.
void ExpireLease(Context& context, absl::string_view task_id);

// FAILED_PRECONDITION unless `token` is that of the task's lease, and its holder lives.
absl::Status CheckLeaseToken(Context& context, absl::string_view task_id, uint64_t token);

}  // namespace gcs::control
