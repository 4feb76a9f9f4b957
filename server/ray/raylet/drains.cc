#include "server/ray/raylet/drains.h"

#include "ray/raylet.pb.h"
#include "server/engine/cleanups.h"
#include "server/entities/nodes/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/pubsub/channels.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::kNodes;

wire::DrainRayletRequest ToRay(const v1::NodeDrain& drain) {
  wire::DrainRayletRequest request;
  request.set_reason(drain.reason() == v1::NodeDrain::REASON_IDLE
                         ? wire::autoscaler::DRAIN_NODE_REASON_IDLE_TERMINATION
                         : wire::autoscaler::DRAIN_NODE_REASON_PREEMPTION);
  request.set_reason_message(drain.message());
  request.set_deadline_timestamp_ms(drain.deadline_ms());
  return request;
}

absl::StatusOr<v1::NodeDrain> FromRay(const wire::autoscaler::DrainNodeRequest& request) {
  GCS_RETURN_IF_ERROR(ReadId(kNodeId, request.node_id()).status());
  GCS_RETURN_IF_ERROR(
      control::CheckSize("the reason", request.reason_message().size(), kMaxMessageBytes));
  if (request.deadline_timestamp_ms() < 0) {
    return Invalid("Draining deadline must be non-negative, received ",
                   request.deadline_timestamp_ms());
  }
  v1::NodeDrain drain;
  if (request.reason() == wire::autoscaler::DRAIN_NODE_REASON_IDLE_TERMINATION) {
    drain.set_reason(v1::NodeDrain::REASON_IDLE);
  } else if (request.reason() == wire::autoscaler::DRAIN_NODE_REASON_PREEMPTION) {
    drain.set_reason(v1::NodeDrain::REASON_PREEMPTION);
  }
  drain.set_message(request.reason_message());
  drain.set_deadline_ms(request.deadline_timestamp_ms());
  return drain;
}

}  // namespace

Drains::Drains(const Shared& shared) : shared_(shared) {
  shared.routes.Add(this, &Drains::Drain);
  shared.world.durable.ObserveDurable(kNodes, [this](const state::Change& change) {
    if (our_writes_.erase(change.revision) > 0 || !change.before) return;
    if (!IsOfRay(change.after) || !control::IsLive(change.after)) return;
    const v1::Node node = kNodes.Decode(change.after);
    if (node.has_drain()) shared_.peers.Tell(Raylet(node.id()), ToRay(node.drain()));
  });
}

void Drains::OnDraining(const std::string& node_id, int64_t deadline_ms) {
  if (kNodes.Decode(shared_.world.Find(kNodes, node_id)).has_drain()) return;
  v1::NodeDrain drain;
  drain.set_deadline_ms(std::max<int64_t>(deadline_ms, 0));
  Record(node_id, drain, [] {});
}

void Drains::Drain(const DrainCall& call) {
  const std::string& node_id = call->request.node_id();
  const absl::StatusOr<v1::NodeDrain> drain = FromRay(call->request);
  if (!drain.ok()) return call->Finish(drain.status());
  if (drain->reason() == v1::NodeDrain::REASON_IDLE) return AskRaylet(node_id, *drain, call);
  // A raylet cannot refuse this, and its actors must be known as preempted before it acts on it.
  Record(node_id, *drain, [this, drain = *drain, call] {
    const auto await_marks = [call](control::Context& context) {
      return control::AwaitCleanup(context, control::Cleanup::kPreemption, call->request.node_id());
    };
    shared_.runner.Run(kRead, await_marks, [this, drain, call](const absl::Status& /*status*/) {
      AskRaylet(call->request.node_id(), drain, call);
    });
  });
}

void Drains::AskRaylet(const std::string& node_id, const v1::NodeDrain& drain,
                       const DrainCall& call) {
  const auto on_verdict = [this, node_id, drain,
                           call](const absl::StatusOr<wire::DrainRayletReply>& verdict) {
    // A node that is gone has been drained as far as it can be.
    if (!verdict.ok() && !absl::IsUnavailable(verdict.status()))
      return call->Finish(verdict.status());
    call->reply.set_is_accepted(!verdict.ok() || verdict->is_accepted());
    if (verdict.ok()) call->reply.set_rejection_reason_message(verdict->rejection_reason_message());
    if (!call->reply.is_accepted() || drain.reason() != v1::NodeDrain::REASON_IDLE)
      return call->Finish();
    Record(node_id, drain, [call] { call->Finish(); });
  };
  shared_.peers.Call<wire::DrainRayletReply>(Raylet(node_id), ToRay(drain), {}, on_verdict);
}

void Drains::Record(const std::string& node_id, const v1::NodeDrain& drain, Work then) {
  const auto rule = [this, node_id, drain](control::Context& context) {
    GCS_ASSIGN_OR_RETURN(auto node, FindOfRay(context, kNodes, kNodeId, node_id));
    if (!node || node->has_death()) return absl::OkStatus();
    control::DrainNode(context, *node, drain);
    our_writes_.insert(context.txn.revision());
    return absl::OkStatus();
  };
  shared_.runner.Run(kWrite, rule,
                     [then = std::make_shared<Work>(std::move(then))](
                         const absl::Status& /*status*/) { (*then)(); });
}

}  // namespace gcs::ray
