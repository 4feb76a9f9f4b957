#pragma once

#include <grpc/grpc.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/string_ref.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "net/grpc_loop.h"

namespace gcs::rpc {

// One incoming gRPC call, of any method, as a stream of bytes each way. No method calls the handler
// back before it returns.
//
// It uses gRPC's core API, on which a call that is answered at once takes three events and no more.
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
  // router that makes none must finish the call. The arguments must outlive the loop's run, and the
  // server must have a generic service, or it would take the calls itself.
  static void AcceptAll(GrpcLoop& loop, grpc_server* server, const Router& router);

  explicit ServerCall(GrpcLoop& loop);
  ServerCall(const ServerCall&) = delete;
  ServerCall& operator=(const ServerCall&) = delete;
  ~ServerCall();

  // Such as "/gcs.v1.AdminService/GetStatus".
  absl::string_view path() const;
  std::string peer() const;
  // Empty if absent.
  absl::string_view Metadata(absl::string_view key) const;

  using MetadataList = std::multimap<grpc::string_ref, grpc::string_ref>;
  MetadataList metadata() const;

  // Gives the call to the handler that `router` makes, and destroys the present one. The first Read
  // then yields `unread`, if there is one.
  void HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread);

  // One read and one write may be under way at a time. All six do nothing after the finish.
  void Read();
  // Asking for the next message of a stream makes gRPC send a packet, unless a write has just
  // gone. So this first gives the answer to the last message its chance.
  void ReadAfterAnswering();
  void Write(const grpc::ByteBuffer& message);
  void WriteAndFinish(const grpc::ByteBuffer& message);
  // Counts as a write, and must be the first.
  void WriteMetadata(const MetadataList& metadata);
  // May be called during a write. `details` travel as grpc-status-details-bin.
  void Finish(const absl::Status& status, const std::string& details = "");

 private:
  class Batch;

  void OnRead();
  grpc_slice Keep(absl::string_view text);
  void AddMetadataIfFirst(Batch& batch);
  void SendAsWrite(Batch& batch);
  void SendStatus(Batch& batch);
  // Unless a read is under way, which a cancellation ends too. Debian's gRPC searches all open
  // operations at each completion, so each costs every other call.
  void WatchForCloseSoon();
  void OnClosed();

  GrpcLoop& loop_;
  grpc_call* call_ = nullptr;
  grpc_call_details details_{};
  grpc_metadata_array metadata_{};
  grpc_byte_buffer* incoming_ = nullptr;
  std::optional<grpc::ByteBuffer> unread_;
  // What gRPC points into while it sends them.
  std::vector<grpc::Slice> sent_texts_;
  std::vector<grpc_metadata> sent_metadata_;
  std::optional<grpc_metadata> status_details_;
  grpc_slice status_message_{};

  bool reading_ = false;
  bool writing_ = false;
  bool has_sent_metadata_ = false;
  bool watches_for_close_ = false;
  bool finished_ = false;
  int was_cancelled_ = 0;
  // Set by the finish, until it is sent.
  std::optional<absl::Status> status_;

  std::unique_ptr<Handler> handler_;
};

}  // namespace gcs::rpc
