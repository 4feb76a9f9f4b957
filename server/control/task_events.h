#pragma once

#include "gcs/v1/task.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexTaskEvents(const v1::TaskEvents& events, state::Terms& terms);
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

void AddTaskEventRules(Rules& rules);

}  // namespace gcs::control
