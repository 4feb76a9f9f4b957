#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "base/grpc_loop.h"

namespace gcs::rpc {

// One incoming gRPC call, of any method, as a stream of bytes each way. No method calls the handler
// back before it returns.
class ServerCall : public std::enable_shared_from_this<ServerCall> {
 public:
  // Serves one call, and is destroyed when that is finished or cancelled.
  class Handler {
   public:
    virtual ~Handler() = default;
    virtual void OnMessage(grpc::ByteBuffer& message) = 0;
    virtual void OnWritten() {}
    // Comes in place of OnMessage when the client has sent its last.
    virtual void OnEndOfMessages() = 0;
  };

  using Router = std::function<std::unique_ptr<Handler>(ServerCall&)>;

  // Gives each call to the handler that `router` makes for it, until the server shuts down. A
  // router that makes none must finish the call. The arguments must outlive the loop's run.
  static void AcceptAll(GrpcLoop& loop, grpc::AsyncGenericService& service, const Router& router);

  explicit ServerCall(GrpcLoop& loop) : loop_(loop), stream_(&context_) {}

  // Such as "/gcs.v1.AdminService/GetStatus".
  const std::string& path() const { return context_.method(); }
  std::string peer() const { return context_.peer(); }
  // Empty if absent.
  absl::string_view Metadata(const char* key) const;

  using MetadataList = std::multimap<grpc::string_ref, grpc::string_ref>;
  const MetadataList& metadata() const { return context_.client_metadata(); }

  // Gives the call to the handler that `router` makes, and destroys the present one. The first Read
  // then yields `unread`, if there is one.
  void HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread);

  // One read and one write may be under way at a time. All five do nothing after the finish.
  void Read();
  void Write(const grpc::ByteBuffer& message);
  void WriteAndFinish(const grpc::ByteBuffer& message);
  // Counts as a write, and must be the first.
  void WriteMetadata(const MetadataList& metadata);
  // May be called during a write. `details` travel as grpc-status-details-bin.
  void Finish(const absl::Status& status, const std::string& details = "");

 private:
  template <typename Function>
  void* Expect(Function function) {
    return loop_.Expect([self = shared_from_this(), function](bool ok) { function(ok); });
  }

  void* ExpectWritten();
  void SendStatus(const grpc::Status& status);

  GrpcLoop& loop_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_;
  grpc::ByteBuffer incoming_;
  bool has_unread_ = false;  // In `incoming_`.
  bool writing_ = false;
  bool finished_ = false;
  std::optional<grpc::Status> status_after_write_;
  std::unique_ptr<Handler> handler_;
};

}  // namespace gcs::rpc
