#pragma once

#include <string>

#include "ray/job.pb.h"
#include "server/engine/record_events.h"
#include "server/entities/messages/message_bus.h"
#include "server/ray/pubsub/event_file.h"
#include "server/ray/pubsub/publisher.h"
#include "server/ray/transport/routes.h"

namespace gcs::ray {

// Turns the durable changes of records, and errors, into messages for Ray's subscribers. They act
// on every message, so it publishes only what they could tell from the last. It belongs to the
// loop.
class ChangePublisher {
 public:
  // Events for the dashboard go to a file under `log_directory`, unless that is empty.
  ChangePublisher(const control::Environment& env, const Settings& settings, Routes& routes,
                  control::MessageBus& bus, const std::string& log_directory);

  // The first two are for a record that has begun or ended.
  void OnNode(const control::NodeEvent& change);
  void OnJob(const control::JobEvent& change);
  void OnWorkerEnded(const state::Change& change);
  void OnActor(const control::ActorEvent& change);

  // Reaches the job's driver, or every driver for an empty id, and the subscribers of gcs.v1.
  // `key` is what it is published under.
  void Warn(const std::string& job_id, const std::string& key, const std::string& type,
            const std::string& message);

 private:
  void ReportError(const CallPtr<wire::ReportJobErrorRequest, wire::ReportJobErrorReply>& call);
  void PublishError(const std::string& job_id, const std::string& key,
                    const wire::ErrorTableData& error);

  const control::Environment env_;
  control::MessageBus& bus_;
  std::optional<EventFile> events_;
  Publisher publisher_;
};

}  // namespace gcs::ray
