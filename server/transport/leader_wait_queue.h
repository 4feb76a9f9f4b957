#pragma once

#include <deque>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "base/async/event_loop.h"

namespace gcs::rpc {

// Where calls wait while this server neither leads nor has a connection to a leader. So none is
// sent on to a leader that has just died, and each is served the moment that there is a new one. No
// call waits for long. It belongs to the loop.
class LeaderWaitQueue {
 public:
  // Gets the address of a leader that has shown a sign of life since the call came, an empty one if
  // this server now leads, or UNAVAILABLE after 1.5 seconds of neither.
  using Admit = std::function<void(const absl::StatusOr<std::string>& leader)>;

  // `trouble` says why the store cannot be reached, if so.
  LeaderWaitQueue(EventLoop& loop, std::function<absl::Status()> trouble);

  // A call that `must_stay` goes to no other server. `admit` runs after this has returned.
  void Enter(Admit admit, bool must_stay = false);

  void OnLeaderSeen(const std::string& address);
  void OnLeading();

 private:
  struct WaitingCall {
    Admit admit;
    bool must_stay;
    absl::Duration deadline;
  };

  void TurnAwayOverdue();

  EventLoop& loop_;
  const std::function<absl::Status()> trouble_;
  std::deque<WaitingCall> calls_;
  Timer overdue_;
};

}  // namespace gcs::rpc
