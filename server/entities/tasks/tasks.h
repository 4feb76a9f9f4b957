#pragma once

#include "gcs/v1/task.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddTaskRules(Rules& rules);

// Sets the state and what goes with it, and ends any lease unless the state is RUNNING. It does not
// store the task.
void SetTaskState(Context& context, v1::Task& task, v1::TaskState state);

// For a RUNNING task whose lease or node has ended. It is PENDING again, or FAILED if too many of
// its leases have expired. It does not store the task.
void Interrupt(Context& context, v1::Task& task);

// For each task under the subject in kByNode, and in kByJob.
void RequeueTaskOfDeadNode(Context& context, absl::string_view node_id, const state::Row& task);
void CancelTaskOfFinishedJob(Context& context, absl::string_view job_id, const state::Row& task);

}  // namespace gcs::control
