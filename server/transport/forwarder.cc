#include "server/transport/forwarder.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/log.h"
#include "base/status.h"
#include "net/direct_channel.h"
#include "net/grpc_bytes.h"
#include "net/token.h"

namespace gcs::rpc {
namespace {

constexpr int kOwnCallTimeoutMs = 2'000;

// gRPC adds its own again.
bool IsOfApplication(absl::string_view key) {
  return !absl::StartsWith(key, "grpc-") && !absl::StartsWith(key, ":") && key != "user-agent" &&
         key != "content-type" && key != "te";
}

// gRPC ends the process on metadata that it would not send, though it may receive such.
bool CanSend(absl::string_view key, absl::string_view value) {
  const auto fits_key = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || absl::StrContains("-_.", c);
  };
  return !key.empty() && std::ranges::all_of(key, fits_key) &&
         (absl::EndsWith(key, "-bin") || std::ranges::all_of(value, absl::ascii_isprint));
}

ServerCall::MetadataList ToPassOn(ServerCall::MetadataList metadata) {
  std::erase_if(metadata, [](const auto& entry) {
    const absl::string_view key(entry.first.data(), entry.first.size());
    return !IsOfApplication(key) || !CanSend(key, {entry.second.data(), entry.second.size()});
  });
  return metadata;
}

absl::Status Convert(const grpc::Status& status) {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  // The caller has cancelled nothing: the leader is going away.
  if (code == absl::StatusCode::kCancelled) return Unavailable("the leader has changed");
  return {code, status.error_message()};
}

}  // namespace

// The call to the leader. One message at a time is under way in each direction. It lives until the
// last of its operations has completed.
class Forwarder::Relay : public std::enable_shared_from_this<Relay> {
 public:
  Relay(IoThreads& threads, const std::shared_ptr<grpc::Channel>& channel, ServerCall& caller)
      : loop_(threads.home()), caller_(&caller), stub_(channel) {
    for (const auto& [key, value] : ToPassOn(caller.metadata())) {
      context_.AddMetadata({key.data(), key.size()}, {value.data(), value.size()});
    }
    context_.AddMetadata(kForwardedKey, "1");
    if (const absl::Duration left = caller.TimeLeft(); left != absl::InfiniteDuration())
      context_.set_deadline(gpr_time_from_millis(absl::ToInt64Milliseconds(left), GPR_TIMESPAN));
    stream_ = stub_.PrepareCall(&context_, std::string(caller.path()),
                                &threads.queue_for_outgoing_calls());
  }

  void Start() {
    stream_->StartCall(Expect([this](bool ok) {
      if (!ok) return Finish();
      caller_->Read();
      stream_->ReadInitialMetadata(Expect([this](bool /*ok*/) {
        const ServerCall::MetadataList metadata = ToPassOn(context_.GetServerInitialMetadata());
        metadata.empty() ? Read() : caller_->WriteMetadata(metadata);
      }));
    }));
  }

  void Write(const grpc::ByteBuffer& message) {
    if (finishing_) return;
    stream_->Write(message, Expect([this](bool ok) {
                     if (ok) caller_->Read();
                   }));
  }

  void EndWrites() {
    if (!finishing_) stream_->WritesDone(Expect([](bool /*ok*/) {}));
  }

  void Read() {
    stream_->Read(&incoming_,
                  Expect([this](bool ok) { ok ? caller_->Write(incoming_) : Finish(); }));
  }

  // Ends both calls.
  void Abandon() {
    if (caller_ == nullptr) return;
    std::exchange(caller_, nullptr)->Finish(Convert(grpc::Status::CANCELLED));
    context_.TryCancel();
  }

 private:
  template <typename Function>
  void* Expect(Function function) {
    return loop_.Expect([self = shared_from_this(), function](bool ok) {
      if (self->caller_ != nullptr) function(ok);
    });
  }

  void Finish() {
    finishing_ = true;
    stream_->Finish(&status_, Expect([this](bool /*ok*/) {
      std::exchange(caller_, nullptr)->FinishWithDetails(Convert(status_), status_.error_details());
    }));
  }

  GrpcLoop& loop_;
  ServerCall* caller_;
  grpc::GenericStub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  grpc::ByteBuffer incoming_;
  grpc::Status status_;
  bool finishing_ = false;
};

class Forwarder::Handler final : public ServerCall::Handler {
 public:
  Handler(Forwarder& owner, ServerCall& call)
      : owner_(owner), relay_(std::make_shared<Relay>(owner.threads_, owner.Channel(), call)) {
    owner.relays_.insert(relay_.get());
    relay_->Start();
  }
  ~Handler() override {
    owner_.relays_.erase(relay_.get());
    relay_->Abandon();
  }

  void OnMessage(grpc::ByteBuffer& message) override { relay_->Write(message); }
  void OnEndOfMessages() override { relay_->EndWrites(); }
  void OnWritten() override { relay_->Read(); }

 private:
  Forwarder& owner_;
  const std::shared_ptr<Relay> relay_;
};

void Forwarder::SetLeader(const std::string& address) {
  if (std::exchange(leader_, address) == address) return;
  for (Relay* relay : relays_) relay->Abandon();
  channel_.reset();
}

bool Forwarder::IsConnected() const {
  return channel_ && channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY;
}

// A channel that has failed is replaced, so that gRPC's back-off does not outlast the failure.
const std::shared_ptr<grpc::Channel>& Forwarder::Channel() {
  const auto state = channel_ ? channel_->GetState(/*try_to_connect=*/false) : GRPC_CHANNEL_IDLE;
  if (state == GRPC_CHANNEL_READY || state == GRPC_CHANNEL_CONNECTING) return channel_;
  if (state == GRPC_CHANNEL_TRANSIENT_FAILURE && std::exchange(reported_, leader_) != leader_) {
    Log(Severity::kWarning, "cannot forward to the leader at ", leader_,
        ": it is gone, or this server's certificate is not good for a client");
  }
  grpc::ChannelArguments arguments = DirectChannelArguments();
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  channel_ = grpc::CreateCustomChannel("dns:///" + leader_, credentials_.Current(), arguments);
  channel_->GetState(/*try_to_connect=*/true);
  return channel_;
}

std::unique_ptr<ServerCall::Handler> Forwarder::Forward(ServerCall& call) {
  return std::make_unique<Handler>(*this, call);
}

void Forwarder::Call(const std::string& path, const grpc::ByteBuffer& request,
                     const std::string& token, const std::string& head_tag,
                     std::function<void(const absl::StatusOr<std::string>&)> done) {
  struct Attempt {
    grpc::GenericStub stub;
    grpc::ClientContext context{};
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader{};
    grpc::ByteBuffer reply{};
    grpc::Status status{};
  };
  const auto call = std::make_shared<Attempt>(grpc::GenericStub(Channel()));
  call->context.AddMetadata(kForwardedKey, "1");
  if (!token.empty()) call->context.AddMetadata(kAuthorizationKey, Bearer(token));
  if (!head_tag.empty()) call->context.AddMetadata(kHeadKey, head_tag);
  call->context.set_deadline(gpr_time_from_millis(kOwnCallTimeoutMs, GPR_TIMESPAN));
  call->reader = call->stub.PrepareUnaryCall(&call->context, path, request,
                                             &threads_.queue_for_outgoing_calls());
  call->reader->StartCall();
  call->reader->Finish(&call->reply, &call->status,
                       threads_.home().Expect([call, done = std::move(done)](bool /*ok*/) {
                         call->status.ok() ? done(Flatten(call->reply))
                                           : done(Convert(call->status));
                       }));
}

}  // namespace gcs::rpc
