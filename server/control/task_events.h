#pragma once

#include "gcs/v1/task.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexTaskEvents(const v1::TaskEvents& events, state::Terms& terms);
// Soft. By task id and attempt.
inline constexpr state::Table<v1::TaskEvents, IndexTaskEvents> kTaskEvents{
    kTaskEventsTable, "task_events", kNotWatchable};

inline std::string AttemptKey(absl::string_view task_id, uint64_t attempt) {
  return Delimited(task_id) + BigEndian(attempt);
}

void AddTaskEventRules(Rules& rules);

}  // namespace gcs::control
