#include "accessors/worker_info_accessor.h"
#include "client/remote/filter.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteWorkers final : public WorkerInfoAccessor {
 public:
  explicit RemoteWorkers(Stub stub) : stub_(std::move(stub)) {}

  void AsyncAdd(v1::Worker worker, Callback<Revision> done) override {
    v1::AddWorkerRequest request;
    *request.mutable_worker() = std::move(worker);
    stub_.Write<v1::AddWorkerReply>(request, std::move(done));
  }

  void AsyncReportFailure(std::string worker_id, WorkerExit exit,
                          Callback<Revision> done) override {
    v1::ReportWorkerFailureRequest request;
    request.set_worker_id(std::move(worker_id));
    request.set_exit_type(exit.type);
    request.set_exit_detail(std::move(exit.detail));
    request.set_if_revision(exit.if_revision);
    stub_.Write<v1::ReportWorkerFailureReply>(request, std::move(done));
  }

  void AsyncGet(std::string worker_id, Callback<v1::Worker> done) override {
    v1::GetWorkerRequest request;
    request.set_worker_id(std::move(worker_id));
    stub_.Get(request, &v1::GetWorkerReply::mutable_worker, std::move(done));
  }

  void AsyncList(WorkerFilter filter, PageOptions page, Callback<Page<v1::Worker>> done) override {
    v1::ListWorkersRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    stub_.List(std::move(request), std::move(page), &v1::ListWorkersReply::mutable_workers,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string worker_id, SubscribeOptions options,
                              ChangeCallback<v1::Worker> on_change, StatusCallback done) override {
    if (worker_id.empty()) return stub_.RefuseEmptyId("worker", std::move(done));
    v1::WatchWorkersRequest request;
    request.set_worker_id(std::move(worker_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  Subscription AsyncSubscribeAll(WorkerFilter filter, SubscribeOptions options,
                                 ChangeCallback<v1::Worker> on_change,
                                 StatusCallback done) override {
    v1::WatchWorkersRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<WorkerInfoAccessor> MakeWorkers(const Stub& stub) {
  return std::make_shared<RemoteWorkers>(stub);
}

}  // namespace gcs::client
