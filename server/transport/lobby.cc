#include "server/transport/lobby.h"

#include <utility>

#include "base/status.h"

namespace gcs::rpc {
namespace {

// Below the time for which our client waits for its welcome.
constexpr absl::Duration kPatience = absl::Milliseconds(1500);

}  // namespace

Lobby::Lobby(EventLoop& loop, std::function<absl::Status()> trouble)
    : loop_(loop), trouble_(std::move(trouble)), overdue_(loop, [this] { TurnAwayOverdue(); }) {}

void Lobby::Enter(Admit admit, bool must_stay) {
  guests_.push_back({std::move(admit), must_stay, loop_.Monotonic() + kPatience});
  overdue_.FireWithin(kPatience);
}

void Lobby::OnLeaderSeen(const std::string& address) {
  for (Guest& guest : std::exchange(guests_, {})) {
    if (guest.must_stay) {
      guests_.push_back(std::move(guest));
    } else {
      guest.admit(address);
    }
  }
}

void Lobby::OnLeading() {
  for (const Guest& guest : std::exchange(guests_, {})) guest.admit(std::string());
}

void Lobby::TurnAwayOverdue() {
  const absl::Status trouble = trouble_();
  const absl::Status refusal = Unavailable("this server does not lead, and sees none that does",
                                           trouble.ok() ? "" : ": ", trouble.message());
  for (; !guests_.empty() && guests_.front().deadline <= loop_.Monotonic(); guests_.pop_front()) {
    guests_.front().admit(refusal);
  }
  if (!guests_.empty()) overdue_.FireWithin(guests_.front().deadline - loop_.Monotonic());
}

}  // namespace gcs::rpc
