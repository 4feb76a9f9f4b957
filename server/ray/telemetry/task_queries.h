#pragma once

#include "server/ray/telemetry/task_events.h"

namespace gcs::ray {

// Serves GetTaskEvents.
class TaskQueries {
 public:
  TaskQueries(Routes& routes, const TaskEventService& events);

 private:
  absl::Status Get(control::Context& context, const wire::GetTaskEventsRequest& request,
                   wire::GetTaskEventsReply& reply) const;

  const TaskEventService& events_;
};

}  // namespace gcs::ray
