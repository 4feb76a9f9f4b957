#include "bench/load/network.h"

#include <grpcpp/create_channel.h>

#include <thread>

#include "net/direct_channel.h"

namespace gcs::bench {
namespace {

std::shared_ptr<grpc::Channel> NewChannel(const Arguments& a, bool inflates) {
  const std::string address =
      a.leader_address.empty() ? a.address : a.leader_address + "," + a.address;
  grpc::ChannelArguments arguments = DirectChannelArguments();
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, static_cast<int>(inflates));
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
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

Link::Link(const Arguments& arguments, bool inflates)
    : outlives_server_(!arguments.leader_address.empty()), stub_(NewChannel(arguments, inflates)) {}

void Link::AddMetadata(std::string key, std::string value) {
  metadata_[std::move(key)] = std::move(value);
}

void Link::Prepare(grpc::ClientContext& context) const {
  for (const auto& [key, value] : metadata_) context.AddMetadata(key, value);
  context.set_wait_for_ready(true);
}

void Link::Start(const std::string& path, const grpc::ByteBuffer& request,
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
  call.reader = stub_.PrepareUnaryCall(&call.context, path, request, &Network().queue());
  call.reader->StartCall();
  auto finish = [this, path, request, owner = std::move(owner),
                 done = std::move(done)](bool /*ok*/) mutable {
    const auto code = static_cast<absl::StatusCode>(owner->status.error_code());
    if (outlives_server_ && code == absl::StatusCode::kUnavailable)
      return Start(path, request, std::move(done));
    done({code, owner->status.error_message()}, owner->reply);
  };
  call.reader->Finish(&call.reply, &call.status, Network().Expect(std::move(finish)));
}

}  // namespace gcs::bench
