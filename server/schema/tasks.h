#pragma once

#include "gcs/v1/task.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

constexpr bool HasEnded(v1::TaskState state) { return state >= v1::TASK_STATE_FINISHED; }

// The pending tasks. A value is the name of a queue, and then the task's place in that.
inline constexpr state::Index kQueued{'q'};
inline constexpr size_t kQueuePlaceBytes = 2 * sizeof(uint64_t);

// Without a job, it is the queue of all jobs' tasks.
inline std::string QueueName(absl::string_view name_space, absl::string_view queue,
                             absl::string_view job_id) {
  std::string name;
  for (const absl::string_view part : {name_space, queue, job_id}) AppendDelimited(part, name);
  return name;
}

inline void IndexPendingTask(const v1::Task& task, state::IndexKeys& index_keys) {
  const std::string place =
      BigEndian(int64_t{INT32_MAX} - task.priority()) + BigEndian(task.add_revision());
  index_keys.Add(kQueued, QueueName(task.namespace_(), task.queue(), "") + place);
  if (task.job_id().empty()) return;
  index_keys.Add(kQueued, QueueName(task.namespace_(), task.queue(), task.job_id()) + place);
}

inline void IndexTask(const v1::Task& task, state::IndexKeys& index_keys) {
  if (task.state() == v1::TASK_STATE_PENDING) IndexPendingTask(task, index_keys);
  index_keys.Add(kByJob, task.job_id());
  index_keys.Add(kByNode, task.node_id());
  index_keys.Add(kByState, StateValue(task.state()));
  if (HasEnded(task.state())) index_keys.Add(kEnded, BigEndian(task.revision()));
}

inline constexpr state::Table<v1::Task, IndexTask> kTasks{kTasksTable, "tasks", kWatchable};

// By task id. A task that has a row here is RUNNING on that node.
inline constexpr state::Table<v1::TaskLease> kTaskLeases{kTaskLeasesTable, "task_leases",
                                                         kWatchable};

inline void IndexTaskEvents(const v1::TaskEvents& events, state::IndexKeys& index_keys) {
  IndexRuntime(events.runtime(), index_keys);
  index_keys.Add(kByJob, events.job_id());
  index_keys.Add(kByState, StateValue(events.state()));
  if (!HasEnded(events.state())) {
    index_keys.Add(kByWorker, events.worker_id());
    index_keys.Add(kByOwnerJob, events.job_id());
  }
  // Any attempt may be dropped, but those that have ended go first, and then those of actors.
  // Ray counts only success as the end.
  const bool has_ended = events.runtime() == v1::NODE_RUNTIME_RAY
                             ? events.state() == v1::TASK_STATE_FINISHED
                             : HasEnded(events.state());
  const char* rank = has_ended ? "0" : events.actor_id().empty() ? "2" : "1";
  // One of Ray's reports covers many attempts, so a revision does not tell which is older.
  const bool by_time = events.runtime() == v1::NODE_RUNTIME_RAY && !events.events().empty();
  const uint64_t age = by_time ? events.events().rbegin()->time_ns() : events.revision();
  index_keys.Add(kEnded, rank + BigEndian(age));
}

// These are as many as the tasks and seldom read, so they are indexed only for the server's own
// needs: by age, and while they have not ended, by worker and under kByOwnerJob.
inline constexpr char kUnbuiltForEvents[] = {static_cast<char>(kOfRay), static_cast<char>(kByJob),
                                             static_cast<char>(kByState), '\0'};

// Soft. By task id and attempt.
inline constexpr state::Table<v1::TaskEvents, IndexTaskEvents> kTaskEvents{
    kTaskEventsTable, "task_events", kNotWatchable, kUnbuiltForEvents};

inline std::string AttemptKey(absl::string_view task_id, uint64_t attempt) {
  return Delimited(task_id) + BigEndian(attempt);
}

}  // namespace gcs::control
