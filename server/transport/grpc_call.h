#pragma once

#include <vector>

#include "grpc/grpc.h"
#include "grpcpp/support/slice.h"
#include "server/transport/io_threads.h"
#include "server/transport/server_call.h"

namespace gcs::rpc {

// A ServerCall on gRPC's core API, on which a call that is answered at once takes three events and
// no more. Its operations keep it alive, so it lasts until the last of them has completed. A probe
// or a heartbeat passes the calls that are waiting, and its answer passes theirs.
class GrpcCall final : public ServerCall, public std::enable_shared_from_this<GrpcCall> {
 public:
  explicit GrpcCall(IoThreads& threads);
  GrpcCall(const GrpcCall&) = delete;
  GrpcCall& operator=(const GrpcCall&) = delete;
  ~GrpcCall() override;

  // Asks to be the server's next call. Call it on `loop`, which may be an I/O thread's. `done` runs
  // there too, with false if the server has shut down.
  void Request(grpc_server* server, GrpcLoop& loop, GrpcLoop::Done done);
  // One of these follows: Route on the home loop, or TurnAway with UNAVAILABLE on any thread.
  void Route(const Router& router);
  void TurnAway(const char* reason);

  bool is_probe() const { return is_probe_; }

  absl::string_view path() const override;
  std::string peer() const override;
  absl::string_view authority() const override;
  void MarkAsOfHead(const std::string& tag) override { head_tag_ = tag; }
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
  void WriteInBulk(const grpc::ByteBuffer& message, bool is_deflated,
                   const std::shared_ptr<WriteMeter>& meter) override;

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

  IoThreads& threads_;
  size_t thread_ = 0;
  GrpcLoop& loop_ = threads_.home();
  grpc_call* call_ = nullptr;
  grpc_call_details details_{};
  grpc_metadata_array metadata_{};
  absl::string_view head_tag_;
  grpc_byte_buffer* incoming_ = nullptr;
  std::optional<grpc::ByteBuffer> unread_;
  // What gRPC points into while it sends them.
  std::vector<grpc::Slice> sent_texts_;
  std::vector<grpc_metadata> sent_metadata_;
  std::optional<grpc_metadata> status_details_;
  grpc_slice status_message_{};

  bool is_probe_ = false;
  bool is_bulky_ = false;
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
