#pragma once

#include "base/async/event_loop.h"
#include "gcs/v1/kv.pb.h"
#include "server/ray/config/settings.h"

namespace gcs::ray {

// What a starting head expects its server to have stored, even if that is only a standby.
std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings);

// For a server that a starting head has launched, and that finds another one leading. It checks
// that the leader speaks the head's release, and has it store the head's keys. It belongs to the
// loop.
class HeadJoiner {
 public:
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;
  using CallLeader = std::function<void(const google::protobuf::Message& request, Answer)>;

  // `done` runs once, with an error if this head cannot join.
  HeadJoiner(const Settings& settings, CallLeader call_leader,
             std::function<void(const absl::Status&)> done)
      : settings_(settings), call_leader_(std::move(call_leader)), done_(std::move(done)) {}

  // Begins, or begins again after a call has failed.
  void OnLeaderSeen();

 private:
  void PutNextKey();
  // Returns whether the call has succeeded. Otherwise this try is over.
  bool GoesOn(const absl::Status& status);

  const Settings& settings_;
  const CallLeader call_leader_;
  const std::function<void(const absl::Status&)> done_;
  bool has_begun_ = false;
  std::vector<v1::PutKeyRequest> keys_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
