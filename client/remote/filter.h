#pragma once

#include <utility>

namespace gcs::client {

// Copies an accessor's filter into a request's.
template <typename Filter, typename Message>
void SetFilter(Filter filter, Message& message) {
  message.set_job_id(std::move(filter.job_id));
  message.set_node_id(std::move(filter.node_id));
  message.set_state(filter.state);
  if constexpr (requires { filter.task_id; }) {
    message.set_task_id(std::move(filter.task_id));
    message.set_actor_id(std::move(filter.actor_id));
    message.set_name(std::move(filter.name));
  }
}

}  // namespace gcs::client
