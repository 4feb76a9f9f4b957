#include "server/transport/token_reviews.h"

#include "base/status.h"
#include "net/token.h"

namespace gcs::rpc {
namespace {

constexpr size_t kThreads = 8;
// Each may buffer a request before its caller is known. One that has gone counts until its review
// ends.
constexpr size_t kMaxWaitingCalls = 2'000;

}  // namespace

class TokenReviews::WaitingCall final : public ServerCall::Handler {
 public:
  WaitingCall(ServerCall& call, const ServerCall::Router& admit, std::vector<OnVerdict>& waiting) {
    waiting.emplace_back(guard_.Wrap([&call, &admit](const absl::Status& verdict) {
      verdict.ok() ? call.HandOver(admit, std::nullopt) : call.Finish(verdict);
    }));
  }

  // It reads nothing.
  void OnMessage(grpc::ByteBuffer& /*message*/) override {}
  void OnEndOfMessages() override {}

 private:
  WeakCallbackGuard guard_;
};

TokenReviews::TokenReviews(EventLoop& loop, TokenAuthority& authority, ServerCall::Router admit)
    : loop_(loop), authority_(authority), admit_(std::move(admit)), threads_(kThreads, [] {}) {}

std::unique_ptr<ServerCall::Handler> TokenReviews::Route(ServerCall& call) {
  using enum TokenAuthority::Memory;
  const absl::string_view authorization = call.Metadata(kAuthorizationKey);
  const TokenAuthority::Memory memory = authority_.Recall(authorization);
  if (memory == kDue) StartReview(authorization);
  const auto open = open_.find(authorization);
  // A verdict is remembered just before the calls that wait for it are let in.
  const bool must_queue = open != open_.end() && !open->second.empty();
  if (memory != kUnknown && !must_queue) return admit_(call);
  if (waiting_ < kMaxWaitingCalls) {
    ++waiting_;
    return std::make_unique<WaitingCall>(call, admit_, StartReview(authorization));
  }
  call.Finish(Unavailable("the server is waiting for too many tokens to be reviewed"));
  return nullptr;
}

std::vector<TokenReviews::OnVerdict>& TokenReviews::StartReview(absl::string_view authorization) {
  const auto [review, is_new] = open_.try_emplace(std::string(authorization));
  if (!is_new) return review->second;
  auto finish = guard_.Wrap([this, review = review](const absl::Status& verdict) {
    const auto ended = open_.extract(review);
    waiting_ -= ended.mapped().size();
    for (const OnVerdict& tell : ended.mapped()) tell(verdict);
  });
  threads_.Post([this, token = review->first, finish = std::move(finish)] {
    if (is_closing_) return;
    loop_.Post([finish, verdict = authority_.Review(token)]() mutable { finish(verdict); });
  });
  return review->second;
}

}  // namespace gcs::rpc
