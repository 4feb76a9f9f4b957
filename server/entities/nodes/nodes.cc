#include "server/entities/nodes/nodes.h"

#include <algorithm>

#include "base/log.h"
#include "server/engine/cleanups.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/entities/nodes/resources.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

constexpr int kHeartbeatsPerTimeout = 4;

absl::Status Register(Context& context, const v1::RegisterNodeRequest& request,
                      v1::RegisterNodeReply& reply) {
  v1::Node node = request.node();
  GCS_RETURN_IF_ERROR(RequireNew(context.txn, kNodes, "node", node.id()));

  if (node.runtime() == v1::NODE_RUNTIME_UNSPECIFIED) node.set_runtime(v1::NODE_RUNTIME_NATIVE);
  if (node.liveness() == v1::NODE_LIVENESS_UNSPECIFIED) {
    node.set_liveness(v1::NODE_LIVENESS_HEARTBEAT);
  }
  if (node.runtime() != v1::NODE_RUNTIME_NATIVE || node.liveness() != v1::NODE_LIVENESS_HEARTBEAT) {
    return Invalid("a node that registers here has the native runtime and sends heartbeats");
  }
  if (node.timeout_ms() == 0) {
    node.set_timeout_ms(absl::ToInt64Milliseconds(context.options.node_timeout));
  }
  GCS_RETURN_IF_ERROR(CheckTerm("the node's timeout", node.timeout_ms()));
  GCS_RETURN_IF_ERROR(CheckName("the namespace", node.namespace_()));
  node.set_state(v1::NODE_STATE_ALIVE);
  node.clear_drain();
  node.clear_death();
  node.set_start_time_ms(context.now_ms);
  node.clear_end_time_ms();
  reply.set_revision(context.txn.revision());
  reply.set_heartbeat_interval_ms(node.timeout_ms() / kHeartbeatsPerTimeout);
  return AdmitNode(context, node);
}

absl::Status Heartbeat(Context& context, const v1::HeartbeatRequest& request,
                       v1::HeartbeatReply& reply) {
  const auto registered = context.RenewDeadline(kNodes, request.node_id());
  if (!registered) return RequireLive(context.txn, kNodes, "node", request.node_id());
  context.txn.DependOn(*registered);
  reply.set_has_resource_report(HasResourceReport(context, request.node_id()));
  return absl::OkStatus();
}

absl::Status Unregister(Context& context, const v1::UnregisterNodeRequest& request,
                        v1::UnregisterNodeReply& reply) {
  GCS_RETURN_IF_ERROR(CheckSize("the message", request.message().size(), kMaxMessageBytes));
  v1::Node node;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kNodes, "node", request.node_id(), node, request.if_revision()));
  if (node.state() == v1::NODE_STATE_ALIVE) {
    const v1::NodeDrain::Reason drained = node.drain().reason();
    EndNode(context, node,
            drained == v1::NodeDrain::REASON_PREEMPTION ? v1::NodeDeath::REASON_PREEMPTED
            : drained == v1::NodeDrain::REASON_IDLE     ? v1::NodeDeath::REASON_IDLE
                                                        : v1::NodeDeath::REASON_EXPECTED,
            request.message());
  }
  reply.set_revision(node.revision());
  return absl::OkStatus();
}

absl::Status Drain(Context& context, const v1::DrainNodeRequest& request,
                   v1::DrainNodeReply& reply) {
  const v1::NodeDrain& drain = request.drain();
  GCS_RETURN_IF_ERROR(CheckEnum("the drain reason", drain.reason(), v1::NodeDrain::Reason_IsValid));
  GCS_RETURN_IF_ERROR(CheckSize("the drain", drain.ByteSizeLong(), kMaxMessageBytes));
  if (drain.deadline_ms() < 0) return Invalid("the drain deadline is negative");
  v1::Node node;
  GCS_RETURN_IF_ERROR(RequireLiveNode(context, request.node_id(), request.if_revision(), node));
  GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kPreemption, node.id()));
  DrainNode(context, node, drain);
  reply.set_revision(node.revision());
  return absl::OkStatus();
}

absl::Status Undrain(Context& context, const v1::UndrainNodeRequest& request,
                     v1::UndrainNodeReply& reply) {
  v1::Node node;
  GCS_RETURN_IF_ERROR(RequireLiveNode(context, request.node_id(), request.if_revision(), node));
  if (node.has_drain()) {
    if (node.runtime() == v1::NODE_RUNTIME_RAY) {
      return FailedPrecondition("node ", Quoted(node.id()),
                                " belongs to Ray, which cannot take a drain back");
    }
    GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kPreemption, node.id()));
    node.clear_drain();
    context.txn.Put(kNodes, node.id(), node);
    StartCleanup(context, Cleanup::kPreemption, node.id());
  }
  reply.set_revision(node.revision());
  return absl::OkStatus();
}

absl::Status UpdateLabels(Context& context, const v1::UpdateNodeLabelsRequest& request,
                          v1::UpdateNodeLabelsReply& reply) {
  GCS_RETURN_IF_ERROR(CheckLabels(request.set()));
  v1::Node node;
  GCS_RETURN_IF_ERROR(RequireLiveNode(context, request.node_id(), request.if_revision(), node));
  GCS_RETURN_IF_ERROR(RequireNative(node));
  for (const auto& [key, value] : request.set()) (*node.mutable_labels())[key] = value;
  for (const std::string& key : request.remove()) node.mutable_labels()->erase(key);
  reply.set_revision(context.txn.revision());
  return PutChecked(context.txn, kNodes, "the node", node.id(), node);
}

absl::Status Get(Context& context, const v1::GetNodeRequest& request, v1::GetNodeReply& reply) {
  return Require(context.txn, kNodes, "node", request.node_id(), *reply.mutable_node());
}

absl::Status List(Context& context, const v1::ListNodesRequest& request,
                  v1::ListNodesReply& reply) {
  GCS_RETURN_IF_ERROR(CheckEnum("the state", request.state(), v1::NodeState_IsValid));
  const auto add = [&](const state::Row& row) {
    v1::Node node = kNodes.Decode(row);
    for (const auto& [key, value] : request.labels()) {
      const auto label = node.labels().find(key);
      if (label == node.labels().end() || label->second != value) return false;
    }
    *reply.add_nodes() = std::move(node);
    return true;
  };
  return ListPage(context.txn,
                  state::Selector{&kNodes}.Where(kByState, StateValue(request.state())),
                  request.page(), *reply.mutable_page(), add);
}

FeedOrError Watch(Context& context, const v1::WatchNodesRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("node", request.node_id()));
  return context.Watch(state::Selector{&kNodes}.Only(request.node_id()), ResumeFrom(request));
}

}  // namespace

void AddNodeRules(Rules& rules) {
  rules.AddAll(Register, Heartbeat, Unregister, Drain, Undrain, UpdateLabels, Get, List, Watch);
}

void TrackNodeDeadlines(state::Database& durable, Deadlines& deadlines) {
  durable.ObserveApplied(kNodes, [&deadlines](const state::Change& change) {
    const v1::Node node = change.after ? kNodes.Decode(change.after) : v1::Node();
    if (node.state() != v1::NODE_STATE_ALIVE) {
      deadlines.Disarm(kNodesTable, change.key());
    } else if (!change.before && node.liveness() == v1::NODE_LIVENESS_HEARTBEAT) {
      deadlines.Arm(kNodesTable, node.id(), absl::Milliseconds(node.timeout_ms()), change.revision);
    }
  });
}

absl::Status CheckNode(const v1::Node& node) {
  GCS_RETURN_IF_ERROR(CheckLabels(node.labels()));
  GCS_RETURN_IF_ERROR(CheckQuantities(node.total_resources()));
  return CheckSize("the node", node.ByteSizeLong(), TraitsOf(node.runtime()).max_record_bytes);
}

absl::Status AdmitNode(Context& context, v1::Node& node) {
  GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kNode, node.id()));
  GCS_RETURN_IF_ERROR(CheckNode(node));
  return PutChecked(context.txn, kNodes, "the node", node.id(), node);
}

void EndNode(Context& context, v1::Node& node, v1::NodeDeath::Reason reason, std::string message) {
  node.set_state(v1::NODE_STATE_DEAD);
  node.set_end_time_ms(context.now_ms);
  node.mutable_death()->set_reason(reason);
  node.mutable_death()->set_message(std::move(message));
  context.txn.Put(kNodes, node.id(), node);
  StartCleanup(context, Cleanup::kNode, node.id());
}

void EndLostNode(Context& context, v1::Node& node, std::string message) {
  const v1::NodeDrain& drain = node.drain();
  const bool preempted = drain.reason() == v1::NodeDrain::REASON_PREEMPTION &&
                         drain.deadline_ms() != 0 && drain.deadline_ms() <= context.now_ms;
  if (preempted && !drain.message().empty()) message = drain.message();
  EndNode(context, node,
          preempted ? v1::NodeDeath::REASON_PREEMPTED : v1::NodeDeath::REASON_UNEXPECTED,
          std::move(message));
}

void OnNodeSilent(Context& context, absl::string_view node_id) {
  v1::Node node = *context.txn.Get(kNodes, node_id);
  EndLostNode(context, node,
              "no heartbeat for " + absl::FormatDuration(absl::Milliseconds(node.timeout_ms())));
  Log(Severity::kWarning, "node ", Quoted(node_id), " is dead: ", node.death().message());
}

void DrainNode(Context& context, v1::Node& node, const v1::NodeDrain& drain) {
  *node.mutable_drain() = drain;
  node.DiscardUnknownFields();
  context.txn.Put(kNodes, node.id(), node);
  if (drain.reason() == v1::NodeDrain::REASON_PREEMPTION) {
    StartCleanup(context, Cleanup::kPreemption, node.id());
  }
}

absl::Status RequireNative(const v1::Node& node) {
  if (node.runtime() != v1::NODE_RUNTIME_RAY) return absl::OkStatus();
  return FailedPrecondition("node ", Quoted(node.id()),
                            " belongs to Ray, which sets its labels and resources");
}

absl::Status RequireLiveNode(Context& context, absl::string_view node_id, Revision if_revision,
                             v1::Node& node) {
  GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", node_id));
  return Require(context.txn, kNodes, "node", node_id, node, if_revision);
}

}  // namespace gcs::control
