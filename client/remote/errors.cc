#include "accessors/error_info_accessor.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteErrors final : public ErrorInfoAccessor {
 public:
  explicit RemoteErrors(Stub stub) : stub_(std::move(stub)) {}

  void AsyncReportJobError(v1::JobError error, StatusCallback done) override {
    v1::ReportJobErrorRequest request;
    *request.mutable_error() = std::move(error);
    stub_.Send(request, std::move(done));
  }

  Subscription AsyncSubscribe(std::string job_id, SubscribeOptions options,
                              ChangeCallback<v1::JobError> on_change,
                              StatusCallback done) override {
    if (job_id.empty()) return stub_.RefuseEmptyId("job", std::move(done));
    v1::WatchJobErrorsRequest request;
    request.set_job_id(std::move(job_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done), /*topic=*/"", /*has_records=*/false);
  }

  Subscription AsyncSubscribeAll(SubscribeOptions options, ChangeCallback<v1::JobError> on_change,
                                 StatusCallback done) override {
    return stub_.Subscribe(v1::WatchJobErrorsRequest(), std::move(options), std::move(on_change),
                           std::move(done), /*topic=*/"", /*has_records=*/false);
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<ErrorInfoAccessor> MakeErrors(const Stub& stub) {
  return std::make_shared<RemoteErrors>(stub);
}

}  // namespace gcs::client
