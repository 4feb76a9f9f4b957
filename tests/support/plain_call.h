#pragma once

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <map>
#include <memory>
#include <string>

#include "net/grpc_bytes.h"
#include "tests/support/matchers.h"

namespace gcs {

using Metadata = std::map<std::string, std::string>;

// A call as any gRPC client makes it.
class PlainCall {
 public:
  using Credentials = std::shared_ptr<grpc::ChannelCredentials>;

  PlainCall(const std::string& address, const std::string& path, const Metadata& metadata = {},
            const Credentials& credentials = grpc::InsecureChannelCredentials())
      : stub_(Channel(address, credentials)) {
    for (const auto& [key, value] : metadata) context_.AddMetadata(key, value);
    stream_ = stub_.PrepareCall(&context_, path, &queue_);
    stream_->StartCall(this);
    Complete();
  }
  ~PlainCall() { context_.TryCancel(); }

  void Write(const grpc::ByteBuffer& bytes) {
    stream_->Write(bytes, this);
    Complete();
  }

  bool Read(google::protobuf::Message& message) {
    grpc::ByteBuffer bytes;
    stream_->Read(&bytes, this);
    return Complete() && Parse(bytes, message);
  }

  absl::Status Finish() {
    stream_->WritesDone(this);
    Complete();
    grpc::Status status;
    stream_->Finish(&status, this);
    Complete();
    return {static_cast<Code>(status.error_code()), status.error_message()};
  }

 private:
  static std::shared_ptr<grpc::Channel> Channel(const std::string& address,
                                                const Credentials& credentials) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetMaxReceiveMessageSize(-1);
    return grpc::CreateCustomChannel(address, credentials, arguments);
  }

  bool Complete() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  grpc::CompletionQueue queue_;
  grpc::GenericStub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
};

template <typename Reply>
absl::StatusOr<Reply> PlainUnary(const std::string& address, const std::string& path,
                                 const google::protobuf::Message& request,
                                 const Metadata& metadata = {}) {
  PlainCall call(address, path, metadata);
  call.Write(ToBuffer(request));
  Reply reply;
  call.Read(reply);
  const absl::Status status = call.Finish();
  return status.ok() ? absl::StatusOr<Reply>(reply) : status;
}

}  // namespace gcs
