#include "server/ray/raylet/drains.h"

#include "ray/raylet.pb.h"
#include "server/engine/cleanups.h"
#include "server/entities/common/checks.h"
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
  shared.routes.Add(kWrite, this, &Drains::Drain);
}

void Drains::OnNodeChanged(const control::NodeEvent& node) {
  if (our_writes_.erase(node.revision) > 0 || !control::IsLive(node.after) ||
      !node.record().has_drain())
    return;
  shared_.peers.Tell(AddressOfRaylet(node.id()), ToRay(node.record().drain()));
}

void Drains::OnDraining(const std::string& node_id, int64_t deadline_ms) {
  if (kNodes.Decode(shared_.durable.Find(kNodes, node_id)).has_drain()) return;
  v1::NodeDrain drain;
  drain.set_deadline_ms(std::max<int64_t>(deadline_ms, 0));
  shared_.runner.Submit({kWrite, RuleToRecord(node_id, drain)});
}

void Drains::Drain(const DrainCall& call) {
  const std::string& node_id = call->request.node_id();
  const absl::StatusOr<v1::NodeDrain> drain = FromRay(call->request);
  if (!drain.ok()) return call->Finish(drain.status());
  if (drain->reason() == v1::NodeDrain::REASON_IDLE) return AskRaylet(node_id, *drain, call);
  // A raylet cannot refuse this, and its actors must be known as preempted before it acts on it.
  shared_.routes.Run(*call, kWrite, RuleToRecord(node_id, *drain),
                     [this, drain = *drain, call](const absl::Status& recorded) {
                       if (!recorded.ok()) return call->Finish(recorded);
                       const auto await_marks = [call](control::Context& context) {
                         return control::AwaitCleanup(context, control::Cleanup::kPreemption,
                                                      call->request.node_id());
                       };
                       shared_.runner.Submit({kRead, await_marks,
                                              [this, drain, call](const absl::Status& /*status*/) {
                                                AskRaylet(call->request.node_id(), drain, call);
                                              }});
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
    // The raylet has agreed, so this is stored even if the caller has gone.
    shared_.runner.Submit({kWrite, RuleToRecord(node_id, drain),
                           [call](const absl::Status& /*status*/) { call->Finish(); }});
  };
  shared_.peers.Call<wire::DrainRayletReply>(AddressOfRaylet(node_id), ToRay(drain), {},
                                             on_verdict);
}

std::function<absl::Status(control::Context&)> Drains::RuleToRecord(const std::string& node_id,
                                                                    const v1::NodeDrain& drain) {
  return [this, node_id, drain](control::Context& context) {
    GCS_ASSIGN_OR_RETURN(auto node, FindOfRay(context, kNodes, kNodeId, node_id));
    if (!node || node->has_death()) return absl::OkStatus();
    control::DrainNode(context, *node, drain);
    context.AfterCommit(
        [this, revision = context.txn.revision()] { our_writes_.insert(revision); });
    return absl::OkStatus();
  };
}

}  // namespace gcs::ray
