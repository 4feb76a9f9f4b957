#include "server/ray/heads/heads.h"

#include "base/log.h"
#include "server/entities/common/checks.h"
#include "server/entities/nodes/nodes.h"
#include "server/ray/convert/keys.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/heads/roster.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kNodes;

// A head has failed to start if it makes no call for the first, or its raylet takes the second.
constexpr absl::Duration kClaimSilence = absl::Seconds(15);
constexpr absl::Duration kLongestStart = absl::Minutes(2);

absl::Status Passive() {
  return RayError(Code::kGcsPassive, "this head is passive, since it is a spare or was replaced");
}

// A spare's raylet and the workers that it starts ahead make these calls.
bool IsOpenToPassiveHead(const google::protobuf::MethodDescriptor& method) {
  return method.service()->name() == "WorkerInfoGcsService" || method.name() == "RegisterNode" ||
         method.name() == "UnregisterNode";
}

// These have effects that no transaction guards.
bool ActsOutsideTheStore(const google::protobuf::MethodDescriptor& method) {
  return method.service()->name() == "AutoscalerStateService" || method.name() == "GcsPublish" ||
         method.name() == "DrainNode";
}

std::string NameOf(const v1::Node& node) {
  return absl::StrCat(Hex(node.id()), " at ", node.host());
}

}  // namespace

Heads::Heads(const Shared& shared, PeerTransport& transport, const FrontOptions& options)
    : shared_(shared),
      transport_(transport),
      timeout_(options.head_timeout),
      own_head_(options.head_id),
      claim_check_(shared.loop, [this] { CheckClaim(); }),
      claimed_at_(shared.loop.Monotonic()),
      claim_heard_at_(claimed_at_) {
  shared.routes.screen = std::bind_front(&Heads::Screen, this);
  CheckClaim();
  WatchSpares();
}

void Heads::OnNewHead(const std::string& node_id) {
  last_head_ = node_id;
  while (!waiting_.empty()) {
    Work resume = std::move(waiting_.front());
    waiting_.pop_front();
    resume();
  }
}

void Heads::Stop() {
  is_stopped_ = true;
  spares_.clear();
  head_watch_.reset();
  rival_checks_.clear();
}

bool Heads::IsActive(const std::string& node_id) const {
  return control::IsLive(shared_.durable.Find(kNodes, node_id)) ||
         FindClaim(shared_.durable) == node_id;
}

bool Heads::IsSurelyActive(const std::string& node_id) const {
  // The first of these holds once a promotion is stored.
  const bool is_stored = node_id == last_head_ || FindClaim(shared_.durable) == node_id;
  return is_stored && IsActive(node_id) && shared_.role.HoldsLease();
}

std::optional<v1::Node> Heads::LiveHead() const {
  const state::Row& row = shared_.durable.Find(kNodes, last_head_);
  return control::IsLive(row) ? kNodes.Decode(row) : FindLiveHead(shared_.durable);
}

void Heads::AwaitNewHead(const std::shared_ptr<AnyCall>& call, Work resume) {
  const auto at = waiting_.emplace(waiting_.end(), [call, resume = std::move(resume)]() mutable {
    call->OnCancel(nullptr);
    resume();
  });
  call->OnCancel([this, at] { waiting_.erase(at); });
}

v1::RayHeads Heads::Describe() const {
  const auto fill = [this](const v1::Node& node, v1::RayHead& head) {
    head.set_node_id(node.id());
    head.set_host(node.host());
    head.set_has_leader(node.id() == own_head_);
  };
  v1::RayHeads heads;
  const state::Row& head = shared_.durable.Find(kNodes, last_head_);
  if (control::IsLive(head)) fill(kNodes.Decode(head), *heads.mutable_active());
  for (const v1::Node& spare : ListSpares(shared_.durable)) {
    v1::RayHead& listed = *heads.add_spares();
    fill(spare, listed);
    const auto watch = spares_.find(spare.id());
    listed.set_is_ready(watch != spares_.end() && watch->second.has_just_answered());
  }
  return heads;
}

absl::Status Heads::Screen(AnyCall& call) {
  const std::string& node_id = call.head->node_id;
  const bool is_active = IsActive(node_id);
  if (is_active) {
    claim_heard_at_ = shared_.loop.Monotonic();
    StoreServerPid(*call.head);
  }
  if (!is_active && ActsOutsideTheStore(call.method())) return Passive();
  if (!IsOpenToPassiveHead(call.method()))
    call.fence = std::bind_front(&Heads::Fence, this, node_id);
  return absl::OkStatus();
}

// The first write of a starting head makes it the active one, unless another is.
absl::Status Heads::Fence(const std::string& node_id, Context& context) {
  if (IsActive(node_id)) return absl::OkStatus();
  if (node_id == failed_head_ || context.txn.Find(kNodes, node_id) ||
      FindSpare(shared_.durable, node_id) || !FindClaim(shared_.durable).empty() || LiveHead()) {
    return Passive();
  }
  context.AfterCommit([this] {
    claimed_at_ = claim_heard_at_ = shared_.loop.Monotonic();
    claim_check_.FireWithin(kClaimSilence);
  });
  return StoreClaim(context, node_id);
}

void Heads::CheckClaim() {
  if (FindClaim(shared_.durable).empty()) return;
  const absl::Duration now = shared_.loop.Monotonic();
  if (shared_.role.IsStalled()) claimed_at_ = claim_heard_at_ = now;
  const absl::Duration end = std::min(claim_heard_at_ + kClaimSilence, claimed_at_ + kLongestStart);
  if (now < end) return claim_check_.FireWithin(end - now);
  const std::string node_id(FindClaim(shared_.durable));
  // One that was only silent may claim again.
  if (now >= claimed_at_ + kLongestStart) failed_head_ = node_id;
  Log(Severity::kWarning, "the head ", Hex(node_id), " has failed to start");
  shared_.runner.Apply(EraseClaim);
}

// The active head's agent measures the process with this id.
void Heads::StoreServerPid(const HeadTag& head) {
  if (head.server_pid == announced_.server_pid && head.node_id == announced_.node_id) return;
  announced_ = head;
  shared_.runner.Submit({kWrite, [pid = absl::StrCat(head.server_pid)](Context& context) {
                           return SetKey(context, "", "gcs_pid", pid);
                         }});
}

void Heads::Register(const RegisterCall& call, const std::string& lost_head) {
  const auto rival = std::make_shared<std::optional<v1::Node>>();
  const auto rule = [this, call, lost_head, rival](Context& context) {
    rival->reset();
    GCS_ASSIGN_OR_RETURN(v1::Node node, FromRay(call->request.node_info()));
    GCS_ASSIGN_OR_RETURN(const state::Row known, FindOwn(context, kNodes, node.id()));
    if (known) return control::RequireLive(context.txn, kNodes, "node", node.id());
    std::optional<v1::Node> head = LiveHead();
    const absl::string_view claim = FindClaim(shared_.durable);
    const bool must_wait =
        head ? CanBePassive(shared_.durable, head->id()) : !claim.empty() && claim != node.id();
    if (call->head && must_wait) return StoreSpare(context, node);
    if (head && head->id() != lost_head) {
      *rival = std::move(head);
      return absl::OkStatus();
    }
    if (head) control::EndLostNode(context, *head, "a new head node has registered");
    return AdmitHead(context, node, /*can_be_passive=*/call->head.has_value());
  };
  shared_.routes.Run(*call, kWrite, rule, [this, call, rival](const absl::Status& status) {
    if (status.ok() && *rival) return CheckRival(call, **rival);
    call->Finish(status);
    WatchSpares();
  });
}

void Heads::CheckRival(const RegisterCall& call, const v1::Node& rival) {
  if (is_stopped_) return;
  const auto check = rival_checks_.emplace(rival_checks_.end());
  check->emplace(shared_.loop, transport_, rival, Patient(timeout_),
                 [this, call, rival, check](bool is_well) {
                   rival_checks_.erase(check);
                   if (!call->open()) return;
                   if (!is_well) return Register(call, rival.id());
                   const absl::Status refusal = RefuseSecondHead(rival, shared_.settings.release);
                   Log(Severity::kWarning, "a second head is refused: ", refusal.message());
                   call->Finish(refusal);
                 });
}

void Heads::Unregister(Context& context, const std::string& node_id) const {
  DropSpare(context, node_id);
  if (FindClaim(shared_.durable) == node_id) EraseClaim(context);
}

RayletWatch::Options Heads::Patient(absl::Duration patience) const {
  return {patience, [this] { return shared_.role.HoldsLease(); }};
}

void Heads::WatchSpares() {
  if (is_stopped_) return;
  // A spare is given up no sooner than any other node.
  const RayConfig& config = shared_.settings.config;
  const absl::Duration patience =
      std::max(timeout_, config.probe_timeout +
                             config.probe_period * static_cast<double>(config.probe_failures));
  for (const v1::Node& spare : ListSpares(shared_.durable)) {
    if (spares_.contains(spare.id())) continue;
    Log(Severity::kInfo, "the head ", NameOf(spare), " waits as a spare");
    spares_.try_emplace(spare.id(), shared_.loop, transport_, spare, Patient(patience),
                        std::bind_front(&Heads::OnSpareVerdict, this, spare.id()));
  }
}

// Only a spare that has just answered is promoted.
void Heads::OnSpareVerdict(const std::string& node_id, bool is_well) {
  std::optional<v1::Node> spare = FindSpare(shared_.durable, node_id);
  if (spare && !is_well) {
    Log(Severity::kWarning, "the spare head ", NameOf(*spare), " is gone");
    shared_.runner.Apply([&](Context& context) { DropSpare(context, node_id); });
  }
  if (!spare || !is_well) {
    spares_.erase(node_id);
    if (spares_.empty()) head_watch_.reset();
    return;
  }
  std::optional<v1::Node> head = LiveHead();
  if (head && !CanBePassive(shared_.durable, head->id())) return;
  if (head && (!head_watch_ || head_watch_->node_id() != head->id())) {
    is_head_lost_ = false;
    head_watch_.emplace(shared_.loop, transport_, *head, Patient(timeout_),
                        [this](bool is_head_well) { is_head_lost_ = !is_head_well; });
  }
  // If the spare was silent too, the fault may have been this server's, and the head gets its time
  // again.
  const bool is_vacant = head ? is_head_lost_ && spares_.at(node_id).steady_for() >= timeout_
                              : FindClaim(shared_.durable).empty();
  if (!is_vacant || !shared_.role.HoldsLease()) return;
  const absl::Status status = shared_.runner.ApplyIfOk([&](Context& context) {
    if (head) control::EndLostNode(context, *head, "it stopped answering, and a spare replaced it");
    // Otherwise the dashboard would send jobs to the old head's agent for a few seconds more.
    GCS_RETURN_IF_ERROR(SetKey(context, "job", "head_node_id", Hex(node_id)));
    return AdmitHead(context, *spare, /*can_be_passive=*/true);
  });
  if (status.ok()) Log(Severity::kInfo, "the spare head ", NameOf(*spare), " is promoted");
}

}  // namespace gcs::ray
