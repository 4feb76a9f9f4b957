#pragma once

#include <string>

#include "gcs/v1/job.pb.h"
#include "subscription.h"

namespace gcs {

class JobInfoAccessor {
 public:
  virtual ~JobInfoAccessor() = default;

  // An id that was never issued before: a counter from 1 in four bytes, lowest first.
  virtual void AsyncGetNextId(Callback<std::string> done) = 0;
  // ALREADY_EXISTS for a known id.
  virtual void AsyncAdd(v1::Job job, Callback<Revision> done) = 0;
  // Also cancels the job's unfinished tasks, and ends the keys and actors that live as long as it.
  // No error if it is finished already.
  virtual void AsyncMarkFinished(std::string job_id, EndOptions options,
                                 Callback<Revision> done) = 0;
  void AsyncMarkFinished(std::string job_id, Callback<Revision> done) {
    AsyncMarkFinished(std::move(job_id), {}, std::move(done));
  }
  virtual void AsyncGet(std::string job_id, Callback<v1::Job> done) = 0;
  virtual void AsyncList(v1::JobState state, PageOptions page, Callback<Page<v1::Job>> done) = 0;
  void AsyncList(PageOptions page, Callback<Page<v1::Job>> done) {
    AsyncList({}, std::move(page), std::move(done));
  }

  virtual Subscription AsyncSubscribe(std::string job_id, SubscribeOptions options,
                                      ChangeCallback<v1::Job> on_change, StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string job_id, ChangeCallback<v1::Job> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(job_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(SubscribeOptions options,
                                         ChangeCallback<v1::Job> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(ChangeCallback<v1::Job> on_change, StatusCallback done) {
    return AsyncSubscribeAll({}, std::move(on_change), std::move(done));
  }
};

}  // namespace gcs
