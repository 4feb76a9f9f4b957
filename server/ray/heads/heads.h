#pragma once

#include "gcs/v1/admin.pb.h"
#include "ray/node.pb.h"
#include "server/ray/config/front_options.h"
#include "server/ray/heads/raylet_watch.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Keeps one of Ray's heads active, and has the others wait as spares. It belongs to the loop.
//
// A head's processes behave as active or passive by the answers that they get. Their calls carry a
// HeadTag, and each of their writes checks the roster in its own transaction. One transaction ends
// the old head's node and registers the spare's, so no two heads can ever write. Which server holds
// the store's lease plays no part.
class Heads {
 public:
  using RegisterCall = CallPtr<wire::RegisterNodeRequest, wire::RegisterNodeReply>;

  Heads(const Shared& shared, PeerTransport& transport, const FrontOptions& options);

  // For each head whose registration is stored.
  void OnNewHead(const std::string& node_id);
  // Ends its calls to raylets, now and from now on.
  void Stop();

  // For a head's node. One that finds a healthy head becomes a spare if it can be passive, and is
  // otherwise refused.
  void Register(const RegisterCall& call) { Register(call, /*lost_head=*/""); }
  // For a node that is not registered.
  void Unregister(control::Context& context, const std::string& node_id) const;

  // Whether the head is active, and no other server can have decided otherwise.
  bool IsSurelyActive(const std::string& node_id) const;
  // Keeps the call until the active head changes, and then runs `resume`.
  void AwaitNewHead(const std::shared_ptr<AnyCall>& call, Work resume);

  v1::RayHeads Describe() const;

 private:
  absl::Status Screen(AnyCall& call);
  absl::Status Fence(const std::string& node_id, control::Context& context);
  bool IsActive(const std::string& node_id) const;
  std::optional<v1::Node> LiveHead() const;
  void StoreServerPid(const HeadTag& head);
  void CheckClaim();

  void Register(const RegisterCall& call, const std::string& lost_head);
  void CheckRival(const RegisterCall& call, const v1::Node& rival);

  RayletWatch::Options Patient(absl::Duration patience) const;
  void WatchSpares();
  void OnSpareVerdict(const std::string& node_id, bool is_well);

  const Shared shared_;
  PeerTransport& transport_;
  const absl::Duration timeout_;
  const std::string own_head_;
  bool is_stopped_ = false;

  // The head whose registration was the last to be stored, which saves a search while it lives.
  std::string last_head_;
  HeadTag announced_;
  Timer claim_check_;
  absl::Duration claimed_at_;
  absl::Duration claim_heard_at_;
  // What is left of it may go on calling.
  std::string failed_head_;
  std::list<Work> waiting_;

  std::map<std::string, RayletWatch> spares_;
  // The head is watched only while a spare is well.
  std::optional<RayletWatch> head_watch_;
  bool is_head_lost_ = false;
  std::list<std::optional<RayletWatch>> rival_checks_;
};

}  // namespace gcs::ray
