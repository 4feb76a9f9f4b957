#pragma once

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <deque>

#include "absl/status/status.h"
#include "net/direct_channel.h"

namespace gcs {

// Many unary calls at once, on one connection.
class Flood {
 public:
  explicit Flood(const std::string& address)
      : stub_(grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                        DirectChannelArguments())) {}
  ~Flood() {
    for (Call& call : calls_) call.context.TryCancel();
    while (open_ > 0) Next();
  }

  void Start(const std::string& path, const grpc::ByteBuffer& request) {
    Call& call = calls_.emplace_back();
    call.reader = stub_.PrepareUnaryCall(&call.context, path, request, &queue_);
    call.reader->StartCall();
    call.reader->Finish(&call.reply, &call.status, &call);
    ++open_;
  }
  // Waits for one to end.
  absl::StatusCode Next() {
    void* tag = nullptr;
    bool ok = false;
    queue_.Next(&tag, &ok);
    --open_;
    return static_cast<absl::StatusCode>(static_cast<Call*>(tag)->status.error_code());
  }
  size_t open() const { return open_; }

 private:
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
    grpc::ByteBuffer reply;
    grpc::Status status;
  };

  grpc::CompletionQueue queue_;
  grpc::GenericStub stub_;
  std::deque<Call> calls_;
  size_t open_ = 0;
};

}  // namespace gcs
