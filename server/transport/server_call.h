#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/string_ref.h"
#include "net/grpc_bytes.h"
#include "server/engine/request_limits.h"

namespace gcs::rpc {

// The metadata by which a server marks the calls of the Ray head that has started it.
inline constexpr char kHeadKey[] = "gcs-head";

// What the writes of some calls cost, on whichever threads they run.
struct WriteMeter {
  // Those that still wait for a thread.
  std::atomic<int> queued = 0;
  std::atomic<int64_t> nanoseconds = 0;
};

// One incoming call, of any method, as a stream of bytes each way. GrpcCall is the real one, and
// tests have their own. It belongs to the loop, and no method calls the handler before it returns.
class ServerCall {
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
  // Makes a call's handler. One that makes none must finish the call.
  using Router = std::function<std::unique_ptr<Handler>(ServerCall&)>;
  using MetadataList = std::multimap<grpc::string_ref, grpc::string_ref>;

  virtual ~ServerCall() = default;

  // Such as "/gcs.v1.AdminService/GetStatus".
  virtual absl::string_view path() const = 0;
  virtual std::string peer() const = 0;
  // The host and port that the caller has dialled.
  virtual absl::string_view authority() const = 0;
  // From now on the call's metadata has this under kHeadKey. The text must outlive the call.
  virtual void MarkAsOfHead(const std::string& tag) = 0;
  // Empty if absent.
  virtual absl::string_view Metadata(absl::string_view key) const = 0;
  virtual MetadataList metadata() const = 0;
  // Until the caller's deadline. Infinite if it has none.
  virtual absl::Duration TimeLeft() const = 0;

  // Gives the call to the handler that `router` makes, and destroys the present one. The first Read
  // then yields `unread`, if there is one.
  virtual void HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread) = 0;

  // One read and one write may be under way at a time. All six do nothing after the finish.
  virtual void Read() = 0;
  // Asking for the next message of a stream makes gRPC send a packet, unless a write has just
  // gone. So this first gives the answer to the last message its chance.
  virtual void ReadAfterAnswering() = 0;
  virtual void Write(const grpc::ByteBuffer& message) = 0;
  virtual void WriteAndFinish(const grpc::ByteBuffer& message) = 0;
  // Counts as a write, and must be the first.
  virtual void WriteMetadata(const MetadataList& metadata) = 0;
  // May be called during a write. `details` travel as grpc-status-details-bin.
  virtual void FinishWithDetails(const absl::Status& status, const std::string& details) = 0;

  // Write for one of many large messages, which is kept off the loop if it can be. One that is
  // deflated needs the metadata `grpc-encoding: deflate`.
  virtual void WriteInBulk(const grpc::ByteBuffer& message, bool is_deflated,
                           const std::shared_ptr<WriteMeter>& meter) = 0;

  void Finish(const absl::Status& status) { FinishWithDetails(status, ""); }

  // The caller's name in the identities file. Empty if it has none.
  std::string identity;
};

// As control::ParseRequest. It empties `encoded`.
absl::Status ParseRequest(grpc::ByteBuffer& encoded, google::protobuf::Message& request,
                          const control::RequestLimits& limits = {});

}  // namespace gcs::rpc
