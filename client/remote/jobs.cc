#include "accessors/job_info_accessor.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteJobs final : public JobInfoAccessor {
 public:
  explicit RemoteJobs(Stub stub) : stub_(std::move(stub)) {}

  void AsyncGetNextId(Callback<std::string> done) override {
    stub_.Send<v1::NextJobIdReply>(v1::NextJobIdRequest(), std::move(done),
                                   &v1::NextJobIdReply::job_id);
  }

  void AsyncAdd(v1::Job job, Callback<Revision> done) override {
    v1::AddJobRequest request;
    *request.mutable_job() = std::move(job);
    stub_.Write<v1::AddJobReply>(request, std::move(done));
  }

  void AsyncMarkFinished(std::string job_id, EndOptions options, Callback<Revision> done) override {
    v1::MarkJobFinishedRequest request;
    request.set_job_id(std::move(job_id));
    request.set_message(std::move(options.message));
    request.set_if_revision(options.if_revision);
    stub_.Write<v1::MarkJobFinishedReply>(request, std::move(done));
  }

  void AsyncGet(std::string job_id, Callback<v1::Job> done) override {
    v1::GetJobRequest request;
    request.set_job_id(std::move(job_id));
    stub_.Get(request, &v1::GetJobReply::mutable_job, std::move(done));
  }

  void AsyncList(v1::JobState state, PageOptions page, Callback<Page<v1::Job>> done) override {
    v1::ListJobsRequest request;
    request.set_state(state);
    stub_.List(std::move(request), std::move(page), &v1::ListJobsReply::mutable_jobs,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string job_id, SubscribeOptions options,
                              ChangeCallback<v1::Job> on_change, StatusCallback done) override {
    if (job_id.empty()) return stub_.RefuseEmptyId("job", std::move(done));
    v1::WatchJobsRequest request;
    request.set_job_id(std::move(job_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  Subscription AsyncSubscribeAll(SubscribeOptions options, ChangeCallback<v1::Job> on_change,
                                 StatusCallback done) override {
    return stub_.Subscribe(v1::WatchJobsRequest(), std::move(options), std::move(on_change),
                           std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<JobInfoAccessor> MakeJobs(const Stub& stub) {
  return std::make_shared<RemoteJobs>(stub);
}

}  // namespace gcs::client
