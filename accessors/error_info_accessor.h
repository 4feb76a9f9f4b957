#pragma once

#include <string>

#include "gcs/v1/message.pb.h"
#include "subscription.h"

namespace gcs {

// Errors for a job's driver to show. They are messages, as on a ChannelAccessor's channel.
class ErrorInfoAccessor {
 public:
  virtual ~ErrorInfoAccessor() = default;

  // An error without a job id concerns the whole cluster, and reaches every subscriber.
  virtual void AsyncReportJobError(v1::JobError error, StatusCallback done) = 0;

  virtual Subscription AsyncSubscribe(std::string job_id, SubscribeOptions options,
                                      ChangeCallback<v1::JobError> on_change,
                                      StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string job_id, ChangeCallback<v1::JobError> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(job_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(SubscribeOptions options,
                                         ChangeCallback<v1::JobError> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(ChangeCallback<v1::JobError> on_change, StatusCallback done) {
    return AsyncSubscribeAll({}, std::move(on_change), std::move(done));
  }
};

}  // namespace gcs
