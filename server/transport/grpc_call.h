#pragma once

#include <vector>

#include "grpc/grpc.h"
#include "grpcpp/support/slice.h"
#include "net/grpc_loop.h"
#include "server/transport/server_call.h"

namespace gcs::rpc {

// A ServerCall on gRPC's core API, on which a call that is answered at once takes three events and
// no more. Its operations keep it alive, so it lasts until the last of them has completed.
class GrpcCall final : public ServerCall, public std::enable_shared_from_this<GrpcCall> {
 public:
  // Gives each call to `router` until the server shuts down. The arguments must outlive the loop's
  // run, and the server must have a generic service, or it would take the calls itself.
  static void AcceptAll(GrpcLoop& loop, grpc_server* server, const Router& router);

  explicit GrpcCall(GrpcLoop& loop);
  GrpcCall(const GrpcCall&) = delete;
  GrpcCall& operator=(const GrpcCall&) = delete;
  ~GrpcCall() override;

  absl::string_view path() const override;
  std::string peer() const override;
  absl::string_view Metadata(absl::string_view key) const override;
  MetadataList metadata() const override;
  absl::Duration TimeLeft() const override;
  void HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread) override;
  void Read() override;
  void ReadAfterAnswering() override;
  void Write(const grpc::ByteBuffer& message) override;
  void WriteAndFinish(const grpc::ByteBuffer& message) override;
  void WriteMetadata(const MetadataList& metadata) override;
  void FinishWithDetails(const absl::Status& status, const std::string& details) override;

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
