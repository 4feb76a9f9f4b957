#include "bench/load/network.h"

#include <grpcpp/create_channel.h>

#include <thread>

#include "net/direct_channel.h"

namespace gcs::bench {
namespace {

std::shared_ptr<grpc::Channel> NewChannel(const std::string& address) {
  grpc::ChannelArguments arguments = DirectChannelArguments();
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc::CreateCustomChannel("ipv4:" + address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

}  // namespace

GrpcLoop& Network() {
  static GrpcLoop& network = []() -> GrpcLoop& {
    auto& loop = Lasting<GrpcLoop>(std::make_unique<grpc::CompletionQueue>());
    std::thread([&loop] { loop.Run(); }).detach();
    return loop;
  }();
  return network;
}

Link::Link(const std::string& address) : stub_(NewChannel(address)) {}

void Link::AddMetadata(std::string key, std::string value) {
  metadata_[std::move(key)] = std::move(value);
}

void Link::Prepare(grpc::ClientContext& context) const {
  for (const auto& [key, value] : metadata_) context.AddMetadata(key, value);
  context.set_wait_for_ready(true);
}

void Link::Start(const std::string& path, const google::protobuf::Message& request,
                 absl::AnyInvocable<void(absl::Status, grpc::ByteBuffer&)> done) {
  struct Attempt {
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
    grpc::ByteBuffer reply;
    grpc::Status status;
  };
  auto owner = std::make_unique<Attempt>();
  Attempt& call = *owner;
  Prepare(call.context);
  call.reader = stub_.PrepareUnaryCall(&call.context, path, ToBuffer(request), &Network().queue());
  call.reader->StartCall();
  auto finish = [owner = std::move(owner), done = std::move(done)](bool /*ok*/) mutable {
    const auto code = static_cast<absl::StatusCode>(owner->status.error_code());
    done({code, owner->status.error_message()}, owner->reply);
  };
  call.reader->Finish(&call.reply, &call.status, Network().Expect(std::move(finish)));
}

}  // namespace gcs::bench
