#include "accessors/admin_accessor.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteAdmin final : public AdminAccessor {
 public:
  explicit RemoteAdmin(Stub stub) : stub_(std::move(stub)) {}

  void AsyncGetStatus(Callback<v1::ServerStatus> done) override {
    stub_.Get(v1::GetStatusRequest(), &v1::GetStatusReply::mutable_status, std::move(done));
  }

  void AsyncCreateCheckpoint(Callback<v1::Checkpoint> done) override {
    stub_.Get(v1::CreateCheckpointRequest(), &v1::CreateCheckpointReply::mutable_checkpoint,
              std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<AdminAccessor> MakeAdmin(const Stub& stub) {
  return std::make_shared<RemoteAdmin>(stub);
}

}  // namespace gcs::client
