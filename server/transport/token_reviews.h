#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "base/async/event_loop.h"
#include "base/async/worker_pool.h"
#include "server/transport/server_call.h"
#include "server/transport/token_authority.h"

namespace gcs::rpc {

// Holds calls while a TokenAuthority judges their tokens on other threads. Calls with one token
// share a review, and go on in their order. It belongs to the loop.
class TokenReviews {
 public:
  // `admit` gets the calls whose tokens are good.
  TokenReviews(EventLoop& loop, TokenAuthority& authority, ServerCall::Router admit);
  ~TokenReviews() { is_closing_ = true; }

  // As a ServerCall::Router.
  std::unique_ptr<ServerCall::Handler> Route(ServerCall& call);

 private:
  class WaitingCall;
  using OnVerdict = std::function<void(const absl::Status&)>;

  // Returns those that wait for it.
  std::vector<OnVerdict>& StartReview(absl::string_view authorization);

  EventLoop& loop_;
  TokenAuthority& authority_;
  const ServerCall::Router admit_;
  std::map<std::string, std::vector<OnVerdict>, std::less<>> open_;
  size_t waiting_ = 0;
  std::atomic<bool> is_closing_ = false;
  WeakCallbackGuard guard_;
  WorkerPool threads_;
};

}  // namespace gcs::rpc
