#include "server/ray/raylet/grpc_peer_transport.h"

#include <arpa/inet.h>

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

// With a scheme, a host such as "unix" cannot be taken for one. A name is looked up on another
// thread, which a number is spared.
std::string TargetOf(const HostPort& address) {
  in_addr number{};
  const bool is_number = inet_pton(AF_INET, address.host.c_str(), &number) == 1;
  return absl::StrCat(is_number ? "ipv4:" : "dns:///", address.ToString());
}

// All that it does with gRPC, it does on one of the I/O threads.
class GrpcChannel final : public PeerTransport::Channel {
 public:
  using Dial = std::function<std::shared_ptr<grpc::Channel>()>;

  GrpcChannel(rpc::IoThreads& threads, TokenSource token, Dial dial)
      : threads_(threads), remote_(std::make_unique<Remote>(std::move(token))) {
    threads_.Run(thread_,
                 [&stub = remote_->stub, dial = std::move(dial)] { stub.emplace(dial()); });
  }
  ~GrpcChannel() override {
    threads_.Run(thread_, [remote = std::move(remote_)] {});
  }

  Handle Call(const google::protobuf::MethodDescriptor& method, const grpc::ByteBuffer& request,
              absl::Duration timeout, PeerTransport::Done done) override {
    auto call = std::make_shared<OpenCall>();
    // The home loop's, which drops it to cancel the call.
    auto waiter = std::make_shared<PeerTransport::Done>(std::move(done));
    auto finish = [&threads = threads_, call, weak = std::weak_ptr(waiter)](bool /*ok*/) {
      auto answer = [weak, reply = call->Outcome()]() mutable {
        if (const auto waiting = weak.lock()) std::exchange(*waiting, nullptr)(std::move(reply));
      };
      threads.size() == 0 ? answer() : threads.home().Post(std::move(answer));
    };
    threads_.Run(thread_, [&loop = threads_.loop(thread_), &remote = *remote_, &method, request,
                           timeout, &open = *call, finish = std::move(finish)]() mutable {
      if (const std::string token = remote.token(); !token.empty())
        open.context.AddMetadata(kAuthorizationKey, Bearer(token));
      if (timeout != absl::InfiniteDuration()) {
        open.context.set_deadline(
            gpr_time_from_millis(absl::ToInt64Milliseconds(timeout), GPR_TIMESPAN));
      }
      open.reader =
          remote.stub->PrepareUnaryCall(&open.context, PathOf(method), request, &loop.queue());
      open.reader->StartCall();
      open.reader->Finish(&open.reply, &open.status, loop.Expect(std::move(finish)));
    });
    return Handle([&threads = threads_, thread = thread_, waiter = std::move(waiter),
                   weak = std::weak_ptr(call)]() mutable {
      if (!*std::exchange(waiter, nullptr)) return;
      threads.Run(thread, [weak] {
        if (const auto open = weak.lock()) open->context.TryCancel();
      });
    });
  }

 private:
  // These two belong to the I/O thread.
  struct Remote {
    const TokenSource token;
    std::optional<grpc::GenericStub> stub{};
  };
  struct OpenCall {
    absl::StatusOr<std::string> Outcome() const {
      if (!status.ok()) return ToStatus(status);
      return Flatten(reply);
    }

    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
    grpc::ByteBuffer reply;
    grpc::Status status;
  };

  rpc::IoThreads& threads_;
  const size_t thread_ = threads_.NextNumber();
  std::unique_ptr<Remote> remote_;
};

class GrpcTransport final : public PeerTransport {
 public:
  GrpcTransport(rpc::IoThreads& threads, TokenSource token, ClientCredentials credentials)
      : threads_(threads), token_(std::move(token)), credentials_(std::move(credentials)) {}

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
    // Most channels are for one call to a worker, so their making is most of their cost.
    for (const char* feature : {GRPC_ARG_ENABLE_CHANNELZ, GRPC_ARG_HTTP2_BDP_PROBE,
                                GRPC_ARG_ENABLE_PER_MESSAGE_COMPRESSION}) {
      arguments.SetInt(feature, 0);
    }
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
    return std::make_shared<GrpcChannel>(
        threads_, token_,
        [target = TargetOf(address), credentials = credentials_.Current(), arguments] {
          return grpc::CreateCustomChannel(target, credentials, arguments);
        });
  }

 private:
  rpc::IoThreads& threads_;
  const TokenSource token_;
  ClientCredentials credentials_;
};

}  // namespace

std::unique_ptr<PeerTransport> MakeGrpcPeerTransport(rpc::IoThreads& threads, TokenSource token,
                                                     ClientCredentials credentials) {
  return std::make_unique<GrpcTransport>(threads, std::move(token), std::move(credentials));
}

}  // namespace gcs::ray
