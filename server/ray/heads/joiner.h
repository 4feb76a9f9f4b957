#pragma once

#include "base/async/event_loop.h"
#include "gcs/v1/kv.pb.h"
#include "gcs/v1/node.pb.h"
#include "server/ray/config/front_options.h"
#include "server/ray/heads/raylet_watch.h"

namespace gcs::ray {

// Whether a live head is another than the one that has started this server. A release that does not
// tell its server the node's id is known only by its address.
bool IsOtherHead(const v1::Node& head, const FrontOptions& options);

// Finds out whether the head that has started this server may start beside a live one.
class RivalCheck {
 public:
  // `done` runs once, after this has returned, and may destroy this.
  RivalCheck(EventLoop& loop, PeerTransport& peers, const v1::Node& rival,
             const RayRelease& release, std::function<void(const absl::Status&)> done);

 private:
  std::optional<RayletWatch> watch_;
};

// What a starting head expects its server to have stored, even if that is only a standby. A head
// that may be a spare expects nothing.
std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings);

// For a server that a starting head has launched, and that finds another one leading. It checks
// that the leader can serve the head, and has it store the head's keys. It belongs to the loop.
class HeadJoiner {
 public:
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;
  using CallLeader = std::function<void(const google::protobuf::Message& request,
                                        const std::string& head_tag, Answer)>;

  // `done` runs once, with an error if this head cannot join. `options` must have settings.
  HeadJoiner(EventLoop& loop, PeerTransport& peers, const FrontOptions& options,
             CallLeader call_leader, std::function<void(const absl::Status&)> done);

  // Begins, or begins again after a call has failed. A server that has not loaded the store, as
  // beside another on a disk, has yet to look for a rival head.
  void OnLeaderSeen(bool has_loaded_store);

 private:
  void LookForRival();
  void PutNextKey();
  // Returns whether the call has succeeded. Otherwise this try is over.
  bool GoesOn(const absl::Status& status);

  EventLoop& loop_;
  PeerTransport& peers_;
  const FrontOptions& options_;
  const Settings& settings_;
  const CallLeader call_leader_;
  const std::function<void(const absl::Status&)> done_;
  bool has_begun_ = false;
  std::vector<v1::PutKeyRequest> keys_;
  std::optional<RivalCheck> rival_check_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
