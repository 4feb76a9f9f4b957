#include "server/ray/raylet/grpc_peer_transport.h"

#include "base/bytes.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "net/direct_channel.h"
#include "net/grpc_bytes.h"
#include "net/token.h"
#include "proto/methods.h"
#include "server/ray/pubsub/channels.h"

namespace gcs::ray {
namespace {

// A peer's own error is ABORTED, with the text in the details.
absl::Status ToStatus(const grpc::Status& status) {
  const std::string text =
      status.error_details().empty() ? status.error_message() : status.error_details();
  return {static_cast<absl::StatusCode>(status.error_code()),
          IsUtf8(text) ? text : Printable(text)};
}

int AsArgument(uint64_t number) { return static_cast<int>(std::min<uint64_t>(number, INT_MAX)); }
int AsArgument(absl::Duration duration) { return AsArgument(absl::ToInt64Milliseconds(duration)); }

class GrpcChannel final : public PeerTransport::Channel {
 public:
  GrpcChannel(GrpcLoop& loop, const std::string& token, std::shared_ptr<grpc::Channel> channel)
      : loop_(loop), token_(token), stub_(std::move(channel)) {}

  Handle Call(const google::protobuf::MethodDescriptor& method, const grpc::ByteBuffer& request,
              absl::Duration timeout, PeerTransport::Done done) override {
    const auto call = std::make_shared<OpenCall>(std::move(done));
    if (!token_.empty()) call->context.AddMetadata(kAuthorizationKey, Bearer(token_));
    if (timeout != absl::InfiniteDuration()) {
      call->context.set_deadline(
          gpr_time_from_millis(absl::ToInt64Milliseconds(timeout), GPR_TIMESPAN));
    }
    call->reader = stub_.PrepareUnaryCall(&call->context, PathOf(method), request, &loop_.queue());
    call->reader->StartCall();
    call->reader->Finish(&call->reply, &call->status, loop_.Expect([call](bool /*ok*/) {
      const PeerTransport::Done done = std::exchange(call->done, nullptr);
      if (done) call->status.ok() ? done(Flatten(call->reply)) : done(ToStatus(call->status));
    }));
    return Handle([weak = std::weak_ptr(call)] {
      const auto call = weak.lock();
      if (call && std::exchange(call->done, nullptr)) call->context.TryCancel();
    });
  }

 private:
  struct OpenCall {
    PeerTransport::Done done;
    grpc::ClientContext context{};
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader{};
    grpc::ByteBuffer reply{};
    grpc::Status status{};
  };

  GrpcLoop& loop_;
  const std::string& token_;
  grpc::GenericStub stub_;
};

class GrpcTransport final : public PeerTransport {
 public:
  GrpcTransport(GrpcLoop& loop, std::string token, ClientCredentials credentials)
      : loop_(loop), token_(std::move(token)), credentials_(std::move(credentials)) {}

  std::shared_ptr<Channel> Connect(const HostPort& address, const RayConfig& config) override {
    grpc::ChannelArguments arguments = DirectChannelArguments();
    arguments.SetMaxReceiveMessageSize(AsArgument(config.max_message_bytes));
    arguments.SetMaxSendMessageSize(AsArgument(config.max_message_bytes));
    arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
    arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
    // Some calls stay open for hours. Ray's processes close a connection that pings more often.
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, AsArgument(config.peer_keepalive_period));
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, AsArgument(config.peer_keepalive_timeout));
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    // With the scheme, a host such as "unix" cannot be taken for one.
    return std::make_shared<GrpcChannel>(
        loop_, token_,
        grpc::CreateCustomChannel("dns:///" + address.ToString(), credentials_.Current(),
                                  arguments));
  }

 private:
  GrpcLoop& loop_;
  const std::string token_;
  ClientCredentials credentials_;
};

}  // namespace

std::unique_ptr<PeerTransport> MakeGrpcPeerTransport(GrpcLoop& loop, std::string token,
                                                     ClientCredentials credentials) {
  return std::make_unique<GrpcTransport>(loop, std::move(token), std::move(credentials));
}

}  // namespace gcs::ray
