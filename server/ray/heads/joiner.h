#pragma once

#include "base/async/event_loop.h"
#include "gcs/v1/kv.pb.h"
#include "gcs/v1/node.pb.h"
#include "server/ray/config/front_options.h"

namespace gcs::ray {

// The node of a live head other than the one that has started this server, if that cannot be a
// spare. A release that does not tell its server the node's id is known only by its address.
std::optional<v1::Node> FindRivalHead(const state::Database& durable, const FrontOptions& options);

// What a starting head expects its server to have stored, even if that is only a standby. A head
// that may be a spare expects nothing.
std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings);

// For a server that a starting head has launched, and that finds another one leading. It checks
// that the leader can serve the head, and has it store the head's keys. It belongs to the
// loop.
class HeadJoiner {
 public:
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;
  using CallLeader = std::function<void(const google::protobuf::Message& request,
                                        const std::string& head_tag, Answer)>;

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
