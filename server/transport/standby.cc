#include "server/transport/standby.h"

#include <algorithm>
#include <optional>

#include "base/limits.h"
#include "base/status.h"
#include "gcs/v1/session.pb.h"
#include "net/grpc_bytes.h"
#include "proto/capabilities.h"

namespace gcs::rpc {
namespace {

constexpr char kStatusPath[] = "/gcs.v1.AdminService/GetStatus";
constexpr size_t kMaxHelloBytes = 64 * kKiB;

}  // namespace

// Holds a call until it is clear where it goes. Of a session it first reads the hello.
class Standby::WaitingCall final : public ServerCall::Handler {
 public:
  WaitingCall(Standby& owner, ServerCall& call) : owner_(owner), call_(call) {
    call.path() == kSessionPath ? call.Read() : Wait();
  }

  void OnMessage(grpc::ByteBuffer& message) override {
    hello_ = message;
    v1::ClientFrame frame;
    if (message.Length() > kMaxHelloBytes || !Parse(message, frame)) {
      return call_.Finish(Invalid("the first frame is not a gcs.v1.ClientFrame with only a hello"));
    }
    const auto has = [&](const char* name) {
      return std::ranges::count(frame.hello().capabilities(), name) > 0;
    };
    follows_hints_ = has(kFollowsHints);
    if (owner_.leads_) return HandOver(owner_.routers_.as_leader);
    if (has(kWantsThisServer)) return HandOver(owner_.routers_.as_standby);
    Wait();
  }

  void OnEndOfMessages() override { call_.Finish(absl::OkStatus()); }

 private:
  void Wait() {
    owner_.wait_queue_.Enter(guard_.Wrap(std::bind_front(&WaitingCall::Admit, this)),
                             /*must_stay=*/!call_.Metadata(kForwardedKey).empty());
  }

  void Admit(const absl::StatusOr<std::string>& leader) {
    if (!leader.ok()) return call_.Finish(leader.status());
    if (leader->empty()) return HandOver(owner_.routers_.as_leader);
    if (!follows_hints_) return HandOver(std::bind_front(&Forwarder::Forward, &owner_.forwarder_));
    v1::ServerFrame frame;
    frame.mutable_welcome()->set_leader_hint(*leader);
    call_.WriteAndFinish(ToBuffer(frame));
  }

  // Destroys this object.
  void HandOver(const ServerCall::Router& router) { call_.HandOver(router, hello_); }

  Standby& owner_;
  ServerCall& call_;
  std::optional<grpc::ByteBuffer> hello_;
  bool follows_hints_ = false;
  WeakCallbackGuard guard_;
};

Standby::Standby(IoThreads& threads, ClientCredentials credentials, Routers routers,
                 std::function<absl::Status()> trouble)
    : routers_(std::move(routers)),
      forwarder_(threads, std::move(credentials)),
      wait_queue_(threads.home(), std::move(trouble)) {}

std::unique_ptr<ServerCall::Handler> Standby::Route(ServerCall& call) {
  if (call.path() == kStatusPath) return routers_.as_standby(call);
  if (call.path() != kSessionPath && call.Metadata(kForwardedKey).empty() &&
      forwarder_.IsConnected()) {
    return forwarder_.Forward(call);
  }
  return std::make_unique<WaitingCall>(*this, call);
}

void Standby::OnLeaderSeen(const std::string& address) {
  forwarder_.SetLeader(address);
  wait_queue_.OnLeaderSeen(address);
}

void Standby::OnLeading() {
  leads_ = true;
  forwarder_.SetLeader("");
  wait_queue_.OnLeading();
}

}  // namespace gcs::rpc
