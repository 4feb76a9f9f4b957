#pragma once

#include <string>

#include "ray/job.pb.h"
#include "server/ray/pubsub/publisher.h"
#include "server/ray/transport/routes.h"

namespace gcs::ray {

// Tells Ray's subscribers of stored changes and of errors.
class ChangePublisher {
 public:
  // Events for the dashboard go to a file under `log_directory`, unless that is empty.
  ChangePublisher(control::World& world, const Settings& settings, Routes& routes,
                  const std::string& log_directory);

  // Reaches the job's driver, or every driver for an empty id, and the subscribers of gcs.v1.
  // `key` is what it is published under.
  void Warn(const std::string& job_id, const std::string& key, const std::string& type,
            const std::string& message);

 private:
  void OnNode(const state::Change& change);
  void OnJob(const state::Change& change);
  void OnWorker(const state::Change& change);
  void OnActor(const state::Change& change);
  void Restate(Channel channel, const std::string& key, Publisher::Emit emit) const;

  absl::Status ReportError(control::Context& context, const wire::ReportJobErrorRequest& request,
                           wire::ReportJobErrorReply& reply);
  void PublishError(const std::string& job_id, const std::string& key,
                    const wire::ErrorTableData& error);

  control::World& world_;
  const std::string event_directory_;
  Publisher publisher_;
};

}  // namespace gcs::ray
