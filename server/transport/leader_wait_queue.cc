#include "server/transport/leader_wait_queue.h"

#include <utility>

#include "base/status.h"

namespace gcs::rpc {
namespace {

// Below the time for which our client waits for its welcome.
constexpr absl::Duration kPatience = absl::Milliseconds(1500);

}  // namespace

LeaderWaitQueue::LeaderWaitQueue(EventLoop& loop, std::function<absl::Status()> trouble)
    : loop_(loop), trouble_(std::move(trouble)), overdue_(loop, [this] { TurnAwayOverdue(); }) {}

void LeaderWaitQueue::Enter(Admit admit, bool must_stay) {
  calls_.push_back({std::move(admit), must_stay, loop_.Monotonic() + kPatience});
  overdue_.FireWithin(kPatience);
}

void LeaderWaitQueue::OnLeaderSeen(const std::string& address) {
  for (WaitingCall& call : std::exchange(calls_, {})) {
    if (call.must_stay) {
      calls_.push_back(std::move(call));
    } else {
      call.admit(address);
    }
  }
}

void LeaderWaitQueue::OnLeading() {
  for (const WaitingCall& call : std::exchange(calls_, {})) call.admit(std::string());
}

void LeaderWaitQueue::TurnAwayOverdue() {
  const absl::Status trouble = trouble_();
  const absl::Status refusal = Unavailable("this server does not lead, and sees none that does",
                                           trouble.ok() ? "" : ": ", trouble.message());
  for (; !calls_.empty() && calls_.front().deadline <= loop_.Monotonic(); calls_.pop_front()) {
    calls_.front().admit(refusal);
  }
  if (!calls_.empty()) overdue_.FireWithin(calls_.front().deadline - loop_.Monotonic());
}

}  // namespace gcs::rpc
