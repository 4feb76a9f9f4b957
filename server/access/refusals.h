#pragma once

#include "absl/status/status.h"
#include "base/async/event_loop.h"
#include "server/engine/stats.h"

namespace gcs::access {

// Counts the calls that are refused for their token, their rights or their quota. It logs the first
// of each identity and reason, and then one in ten seconds. It belongs to the loop.
class Refusals {
 public:
  Refusals(const EventLoop& loop, control::Stats& stats) : loop_(loop), stats_(stats) {}

  // `identity` is empty for a caller that has none. `what` is a method or a peer.
  void Note(const std::string& identity, absl::string_view what, const absl::Status& why);

 private:
  const EventLoop& loop_;
  control::Stats& stats_;
  std::map<std::pair<std::string, std::string>, absl::Duration> logged_at_;
};

}  // namespace gcs::access
