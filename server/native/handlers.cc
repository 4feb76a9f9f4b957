#include "server/native/handlers.h"

#include "absl/strings/numbers.h"
#include "net/grpc_bytes.h"
#include "proto/instant.h"
#include "server/engine/large_values.h"
#include "server/entities/common/checks.h"
#include "server/native/session.h"

namespace gcs::rpc {
namespace {

// Larger requests come in pieces, because a frame is parsed on the loop.
constexpr size_t kMaxFrameBytes = 16 * kMiB;

// A plain call names itself in metadata, if its client wants to retry it safely.
absl::StatusOr<control::CallId> ReadCallId(const ServerCall& call) {
  control::CallId id{.client = call.Metadata("gcs-client-id"), .sequence = 1};
  if (id.client.empty()) return id;
  GCS_RETURN_IF_ERROR(control::CheckId("client", id.client));
  const auto read = [&](const char* key, uint64_t& number) {
    return call.Metadata(key).empty() || absl::SimpleAtoi(call.Metadata(key), &number);
  };
  id.sequence = 0;
  if (read("gcs-sequence", id.sequence) && id.sequence != 0 &&
      read("gcs-lowest-awaited", id.lowest_awaited) && read("gcs-resent-since", id.resent_since)) {
    return id;
  }
  return Invalid(
      "with gcs-client-id, gcs-sequence must be a number from 1, and gcs-lowest-awaited "
      "and gcs-resent-since numbers or absent");
}

// Null if the call has none.
absl::StatusOr<std::shared_ptr<const v1::Fence>> ReadFence(const ServerCall& call) {
  const absl::string_view encoded = call.Metadata("gcs-fence-bin");
  if (encoded.empty()) return nullptr;
  auto fence = std::make_shared<v1::Fence>();
  if (fence->ParseFromString(std::string(encoded))) return fence;
  return Invalid("gcs-fence-bin is not an encoded gcs.v1.Fence");
}

// Null if the call has none.
absl::StatusOr<std::shared_ptr<const v1::Instant>> ReadInstant(const ServerCall& call,
                                                               absl::Time now) {
  const absl::string_view text = call.Metadata("gcs-at");
  if (text.empty()) return nullptr;
  const absl::StatusOr<v1::Instant> instant = ParseInstant(text, now, absl::UTCTimeZone());
  GCS_RETURN_IF_ERROR(Within("gcs-at", instant.status()));
  return std::make_shared<v1::Instant>(*instant);
}

Caller WithAddress(Caller caller, const ServerCall& call) {
  caller.address = call.peer();
  return caller;
}

class MethodHandler final : public ServerCall::Handler, private ClientCallQueue::Listener {
 public:
  MethodHandler(ServerCall& call, Dispatcher& dispatcher, Method& method, const control::CallId& id,
                std::shared_ptr<const v1::Fence> fence, std::shared_ptr<const v1::Instant> at,
                const Caller& caller)
      : call_(call),
        dispatcher_(dispatcher),
        method_(method),
        id_(id),
        fence_(std::move(fence)),
        at_(std::move(at)),
        caller_(caller),
        calls_(dispatcher, std::string(id.client), caller, *this) {
    ++dispatcher.open_calls();
    calls_.Acknowledge(id.lowest_awaited);
    if (Take(dispatcher.env().runner.AdmitUnread(method.rule->kind, kStreamWindowBytes)))
      call.Read();
  }
  ~MethodHandler() override { --dispatcher_.open_calls(); }

  void OnMessage(grpc::ByteBuffer& message) override {
    charge_ = {};
    if (!Take(dispatcher_.env().runner.Admit(method_.rule->kind, message.Length()))) return;
    if (!control::IsLarge(message.Length())) {
      Submit(Flatten(message));
      return;
    }
    auto taken = std::make_unique<grpc::ByteBuffer>();
    taken->Swap(&message);
    dispatcher_.background().Post(
        [&loop = dispatcher_.env().loop, taken = std::move(taken),
         submit = guard_.Wrap([this](std::string request) { Submit(std::move(request)); })] {
          loop.Post([submit, request = Flatten(*taken)]() mutable { submit(std::move(request)); });
        });
  }

  void OnEndOfMessages() override { call_.Finish(Invalid("the call has no request")); }

  void OnWritten() override {
    writing_ = false;
    if (more_) pull_->FireSoon();
  }

 private:
  // Finishes the call, and returns false, if it was not admitted.
  bool Take(absl::StatusOr<control::RuleRunner::Charge> admitted) {
    if (!admitted.ok()) {
      method_.tally->Add(admitted.status().code(), absl::ZeroDuration());
      call_.Finish(admitted.status());
      return false;
    }
    charge_ = *std::move(admitted);
    return true;
  }

  void Submit(std::string request) {
    calls_.Submit(method_,
                  {id_.sequence, id_.resent_since, std::move(request), fence_,
                   /*is_compared=*/!id_.client.empty(), at_},
                  std::move(charge_));
    calls_.Run();
  }

  void OnReply() override {
    std::optional<ClientCallQueue::Reply> reply = calls_.TakeReply();
    if (!reply) reply = calls_.TakeLargeReply();
    control::Outcome& outcome = reply->outcome;
    if (outcome.code != absl::StatusCode::kOk) {
      call_.Finish({outcome.code, outcome.body});
    } else if (!subscription_) {
      call_.WriteAndFinish(ToBuffer(std::move(outcome.body)));
    }
  }

  void OnFeed(uint64_t /*sequence*/, std::unique_ptr<state::Feed> feed) override {
    const auto wake = [this] {
      more_ = true;
      if (!writing_) pull_->FireSoon();
    };
    peer_ = call_.peer();
    pull_.emplace(dispatcher_.env().loop, [this] { Pull(); });
    subscription_.emplace(dispatcher_.stats(), peer_, std::move(feed), wake);
    wake();
    if (caller_.credential) CheckCaller();
  }

  void CheckCaller() {
    if (caller_.is_retired()) return call_.Finish(Retired());
    check_.FireWithin(absl::Seconds(1));
  }

  void Pull() {
    more_ = subscription_->feed().Pull([this](absl::string_view change) {
      writing_ = true;
      call_.Write(ToBuffer(std::string(change)));
      return false;
    });
    if (more_ && !writing_) pull_->FireSoon();
  }

  ServerCall& call_;
  Dispatcher& dispatcher_;
  Method& method_;
  const control::CallId id_;
  const std::shared_ptr<const v1::Fence> fence_;
  const std::shared_ptr<const v1::Instant> at_;
  const Caller caller_;
  control::RuleRunner::Charge charge_;
  ClientCallQueue calls_;
  WeakCallbackGuard guard_;

  // For a Watch call.
  std::string peer_;
  std::optional<Timer> pull_;
  Timer check_{dispatcher_.env().loop, [this] { CheckCaller(); }};
  std::optional<Subscription> subscription_;
  bool more_ = false;
  bool writing_ = false;
};

class SessionHandler final : public ServerCall::Handler, private Session::Link {
 public:
  SessionHandler(ServerCall& call, Dispatcher& dispatcher, const Caller& caller)
      : call_(call), session_(dispatcher, *this, caller) {}

  void OnMessage(grpc::ByteBuffer& message) override {
    absl::Status status = control::CheckSize("a frame", message.Length(), kMaxFrameBytes);
    if (status.ok()) status = Within("a frame", ParseRequest(message, frame_));
    status.ok() ? session_.OnFrame(frame_) : call_.Finish(status);
  }

  void OnWritten() override { session_.OnWritten(); }
  void OnEndOfMessages() override { call_.Finish(absl::OkStatus()); }

 private:
  void Read() override { call_.ReadAfterAnswering(); }
  void Write(const v1::ServerFrame& frame) override { call_.Write(ToBuffer(frame)); }
  void Close(const absl::Status& status) override { call_.Finish(status); }

  ServerCall& call_;
  v1::ClientFrame frame_;  // Reused, to save allocations.
  Session session_;
};

}  // namespace

std::unique_ptr<ServerCall::Handler> ServeMethod(ServerCall& call, Dispatcher& dispatcher,
                                                 Method& method, const Caller& caller) {
  const absl::StatusOr<control::CallId> id = ReadCallId(call);
  const auto fence = ReadFence(call);
  const auto at = ReadInstant(call, dispatcher.env().loop.Now());
  for (const absl::Status& status : {id.status(), fence.status(), at.status()}) {
    if (status.ok()) continue;
    call.Finish(status);
    return nullptr;
  }
  return std::make_unique<MethodHandler>(
      call, dispatcher, method, *id, *fence, *at,
      method.rule->kind == v1::METHOD_KIND_WRITE ? WithAddress(caller, call) : caller);
}

std::unique_ptr<ServerCall::Handler> ServeSession(ServerCall& call, Dispatcher& dispatcher,
                                                  const Caller& caller) {
  return std::make_unique<SessionHandler>(call, dispatcher, WithAddress(caller, call));
}

}  // namespace gcs::rpc
