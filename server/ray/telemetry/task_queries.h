#pragma once

#include "server/ray/telemetry/task_events.h"

namespace gcs::ray {

// Serves GetTaskEvents, for Ray's state API. A listing can be very large, so it is made from a
// view, on the background thread.
class TaskQueries {
 public:
  TaskQueries(Routes& routes, const TaskEventService& events);

 private:
  absl::Status Get(control::Context& context, const wire::GetTaskEventsRequest& request,
                   wire::GetTaskEventsReply& reply) const;

  const TaskEventService& events_;
};

}  // namespace gcs::ray
