#pragma once

#include <string>

#include "gcs/v1/worker.pb.h"
#include "subscription.h"

namespace gcs {

struct WorkerExit {
  v1::WorkerExitType type = v1::WORKER_EXIT_TYPE_SYSTEM_ERROR;
  std::string detail{};
  Revision if_revision = 0;
};

// An empty field matches every worker.
struct WorkerFilter {
  std::string node_id{};
  std::string job_id{};
  v1::WorkerState state = v1::WORKER_STATE_UNSPECIFIED;
};

// The processes that run on nodes. A worker dies with its node.
class WorkerInfoAccessor {
 public:
  virtual ~WorkerInfoAccessor() = default;

  // Its node must be alive. ALREADY_EXISTS for a known id.
  virtual void AsyncAdd(v1::Worker worker, Callback<Revision> done) = 0;
  // For any exit, intended or not. No error if the worker is dead already.
  virtual void AsyncReportFailure(std::string worker_id, WorkerExit exit,
                                  Callback<Revision> done) = 0;
  virtual void AsyncGet(std::string worker_id, Callback<v1::Worker> done) = 0;
  virtual void AsyncList(WorkerFilter filter, PageOptions page,
                         Callback<Page<v1::Worker>> done) = 0;

  virtual Subscription AsyncSubscribe(std::string worker_id, SubscribeOptions options,
                                      ChangeCallback<v1::Worker> on_change,
                                      StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string worker_id, ChangeCallback<v1::Worker> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(worker_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(WorkerFilter filter, SubscribeOptions options,
                                         ChangeCallback<v1::Worker> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(WorkerFilter filter, ChangeCallback<v1::Worker> on_change,
                                 StatusCallback done) {
    return AsyncSubscribeAll(std::move(filter), {}, std::move(on_change), std::move(done));
  }
  // A kPut for each worker that is dead or dies, and a kDelete when its record is dropped.
  Subscription AsyncSubscribeFailures(ChangeCallback<v1::Worker> on_change, StatusCallback done) {
    return AsyncSubscribeAll({.state = v1::WORKER_STATE_DEAD}, std::move(on_change),
                             std::move(done));
  }
};

}  // namespace gcs
