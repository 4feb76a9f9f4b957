#pragma once

#include "gcs/v1/task.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexTask(const v1::Task& task, state::Terms& terms);
inline constexpr state::Table<v1::Task, IndexTask> kTasks{kTasksTable, "tasks", kWatchable};

void AddTaskRules(Rules& rules);

constexpr bool HasEnded(v1::TaskState state) { return state >= v1::TASK_STATE_FINISHED; }

// Sets the state and what goes with it, and ends any lease unless the state is RUNNING. It does not
// store the task.
void SetTaskState(Context& context, v1::Task& task, v1::TaskState state);

// For each task under the subject in kByNode, and in kByJob.
void RequeueTaskOfDeadNode(Context& context, absl::string_view node_id, const state::Row& task);
void CancelTaskOfFinishedJob(Context& context, absl::string_view job_id, const state::Row& task);

}  // namespace gcs::control
