#include "client/internal/grpc_transport.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "net/direct_channel.h"
#include "net/grpc_bytes.h"
#include "net/token.h"

namespace gcs::client {
namespace {

constexpr absl::Duration kIdleReadDelay = absl::Milliseconds(2);

struct Identity {
  std::string token;
  std::string token_file;
  ClientCredentials credentials;
};

// A channel of its own for each attempt, so that gRPC's back-off does not add to ours.
std::shared_ptr<grpc::Channel> NewChannel(const std::string& address, Identity& identity) {
  grpc::ChannelArguments arguments = DirectChannelArguments();
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Just over the usual time between heartbeats, whose replies then spare the pings.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 2'750);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 2'750);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc::CreateCustomChannel(address, identity.credentials.Current(), arguments);
}

// Lives until the last of its operations has completed.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(GrpcLoop& loop, const std::string& address, Identity& identity,
       Transport::Listener& listener)
      : loop_(loop),
        listener_(&listener),
        stub_(NewChannel(address, identity)),
        stream_(stub_.PrepareCall(&context_, "/gcs.v1.SessionService/Connect", &loop.queue())) {
    if (!identity.token.empty()) context_.AddMetadata(kAuthorizationKey, Bearer(identity.token));
  }

  void Start() {
    stream_->StartCall(Expect([this](bool ok) {
      if (!ok) {
        Finish();
        return;
      }
      started_ = true;
      if (first_write_) Write(*std::exchange(first_write_, std::nullopt));
      Read();
    }));
  }

  void Write(const grpc::ByteBuffer& bytes) {
    if (!started_) {
      first_write_ = bytes;
      return;
    }
    stream_->Write(bytes, Expect([this](bool ok) {
                     if (ok && listener_ != nullptr) listener_->OnWritten();
                   }));
    ReadIfOwed();
  }

  void Abandon() {
    listener_ = nullptr;
    context_.TryCancel();
    ReadIfOwed();
  }

 private:
  template <typename Function>
  void* Expect(Function function) {
    return loop_.Expect([self = shared_from_this(), function](bool ok) { function(ok); });
  }

  void Read() {
    stream_->Read(&incoming_, Expect([this](bool ok) {
      if (!ok || listener_ == nullptr || !Parse(incoming_, frame_)) {
        if (ok) context_.TryCancel();
        Finish();
        return;
      }
      listener_->OnFrame(frame_);
      owes_read_ = true;
      loop_.BeforePolling([self = shared_from_this()] {
        const bool can_wait = self->listener_ != nullptr && self->listener_->IsIdle();
        can_wait ? self->read_later_.FireWithin(kIdleReadDelay) : self->ReadIfOwed();
      });
    }));
  }

  // Asking for the next frame makes gRPC send a packet, unless a write has just gone. So a client
  // that expects none gives its next call a moment to come first.
  void ReadIfOwed() {
    read_later_.Stop();
    if (std::exchange(owes_read_, false)) Read();
  }

  void Finish() {
    started_ = false;
    stream_->Finish(&status_, Expect([this](bool /*ok*/) {
      if (listener_ == nullptr) return;
      const bool hangs = absl::StrContains(status_.error_message(), "keepalive");
      const auto code = hangs ? absl::StatusCode::kDeadlineExceeded
                              : static_cast<absl::StatusCode>(status_.error_code());
      std::exchange(listener_, nullptr)->OnClosed({code, status_.error_message()});
    }));
  }

  GrpcLoop& loop_;
  Transport::Listener* listener_;
  grpc::GenericStub stub_;
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  bool started_ = false;
  bool owes_read_ = false;
  Timer read_later_{loop_, [this] { ReadIfOwed(); }};
  std::optional<grpc::ByteBuffer> first_write_;
  grpc::ByteBuffer incoming_;
  v1::ServerFrame frame_;  // Reused, to save allocations.
  grpc::Status status_;
};

class GrpcStream final : public Transport::Stream {
 public:
  explicit GrpcStream(std::shared_ptr<Call> call) : call_(std::move(call)) { call_->Start(); }
  // NOLINTNEXTLINE(bugprone-exception-escape): shared_from_this cannot fail while call_ holds it.
  ~GrpcStream() override { call_->Abandon(); }

  void Write(const v1::ClientFrame& frame) override { call_->Write(ToBuffer(frame)); }

 private:
  const std::shared_ptr<Call> call_;
};

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(GrpcLoop& loop, Identity identity) : loop_(loop), identity_(std::move(identity)) {}

  std::unique_ptr<Stream> Open(const std::string& address, Listener& listener) override {
    // A file that is just being replaced leaves the last token in place.
    if (!identity_.token_file.empty())
      identity_.token = ReadToken(identity_.token_file).value_or(identity_.token);
    return std::make_unique<GrpcStream>(
        std::make_shared<Call>(loop_, address, identity_, listener));
  }

 private:
  GrpcLoop& loop_;
  Identity identity_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Transport>> MakeGrpcTransport(GrpcLoop& loop, std::string token,
                                                             const TlsFiles& tls,
                                                             std::string token_file) {
  if (!token_file.empty()) {
    GCS_ASSIGN_OR_RETURN(token, ReadToken(token_file));
  }
  absl::StripAsciiWhitespace(&token);
  GCS_RETURN_IF_ERROR(CheckToken(token));
  GCS_ASSIGN_OR_RETURN(auto credentials, ClientCredentials::Load(tls));
  return std::make_unique<GrpcTransport>(
      loop, Identity{std::move(token), std::move(token_file), std::move(credentials)});
}

}  // namespace gcs::client
