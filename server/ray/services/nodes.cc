#include "server/ray/services/nodes.h"

#include "ray/raylet.pb.h"
#include "server/entities/common/checks.h"
#include "server/entities/nodes/nodes.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/heads/roster.h"
#include "server/ray/pubsub/channels.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kNodes;
using Selector = wire::GetAllNodeInfoRequest::NodeSelector;

absl::Status Admit(Context& context, const wire::GcsNodeInfo& info) {
  GCS_ASSIGN_OR_RETURN(v1::Node node, FromRay(info));
  GCS_ASSIGN_OR_RETURN(const state::Row known, FindOwn(context, kNodes, node.id()));
  return known ? control::RequireLive(context.txn, kNodes, "node", node.id())
               : control::AdmitNode(context, node);
}

bool HasWantedState(const wire::GetAllNodeInfoRequest& request, const state::Row& row) {
  return !request.has_state_filter() ||
         control::IsLive(row) == (request.state_filter() == wire::GcsNodeInfo::ALIVE);
}

bool IsSelected(const Selector& selector, const state::Row& row) {
  if (selector.has_node_id()) return selector.node_id() == row.key();
  const v1::Node node = kNodes.Decode(row);
  if (selector.has_node_name()) return selector.node_name() == node.name();
  if (selector.has_node_ip_address()) return selector.node_ip_address() == node.host();
  return selector.has_is_head_node() && selector.is_head_node() == ToRay(node).is_head_node();
}

}  // namespace

NodeService::NodeService(const Shared& shared, Heads& heads, const std::string& cluster_id)
    : shared_(shared), heads_(heads), cluster_id_(cluster_id) {
  shared.routes.Add(kSoft, this, &NodeService::GetClusterId);
  shared.routes.Add(kWrite, this, &NodeService::Register);
  shared.routes.Add(kWrite, this, &NodeService::Unregister);
  shared.routes.Add(kRead, this, &NodeService::GetAddresses);
  shared.routes.Add(kRead, this, &NodeService::GetAll);
  shared.routes.Add(kSoft, this, &NodeService::CheckAlive);
  shared.routes.Add(kRead, this, &NodeService::ShutDown);
}

void NodeService::Register(const Heads::RegisterCall& call) {
  const wire::GcsNodeInfo& info = call->request.node_info();
  if (info.is_head_node()) return heads_.Register(call);
  shared_.routes.Answer(call, kWrite, [&info](Context& context) { return Admit(context, info); });
}

absl::Status NodeService::Unregister(Context& context, const wire::UnregisterNodeRequest& request,
                                     wire::UnregisterNodeReply& /*reply*/) const {
  GCS_ASSIGN_OR_RETURN(auto node, FindOfRay(context, kNodes, kNodeId, request.node_id()));
  if (!node) heads_.Unregister(context, request.node_id());
  if (!node || node->has_death()) return absl::OkStatus();
  const v1::NodeDeath death = FromRay(request.node_death_info());
  control::EndNode(context, *node, death.reason(), death.message());
  return absl::OkStatus();
}

// A spare's processes look their own node up as they start.
void NodeService::GetAll(
    const CallPtr<wire::GetAllNodeInfoRequest, wire::GetAllNodeInfoReply>& call) {
  shared_.routes.Answer(call, kRead, [this, &asked = *call](Context& context) {
    const auto is_own = [&](const Selector& one) { return one.node_id() == asked.head->node_id; };
    if (asked.head && std::ranges::any_of(asked.request.node_selectors(), is_own)) {
      if (const auto spare = FindSpare(context.durable(), asked.head->node_id))
        *asked.reply.add_node_info_list() = ToRay(*spare);
    }
    return List(context, asked.request, asked.reply);
  });
}

absl::Status NodeService::List(Context& context, const wire::GetAllNodeInfoRequest& request,
                               wire::GetAllNodeInfoReply& reply) const {
  const auto& selectors = request.node_selectors();
  for (const Selector& one : selectors)
    GCS_RETURN_IF_ERROR(ReadId(kNodeId, one.node_id()).status());
  const auto matches = [&request, &selectors](const state::Row& row) {
    const auto selects = [&](const Selector& selector) { return IsSelected(selector, row); };
    return HasWantedState(request, row) &&
           (selectors.empty() || std::ranges::any_of(selectors, selects));
  };
  const auto add = [reports = shared_.reports, &reply](const state::Views& /*views*/,
                                                       const state::Row& row) {
    wire::GcsNodeInfo& info = *reply.add_node_info_list() = ToRay(kNodes.Decode(row));
    if (auto snapshot = reports.SnapshotOf(row.key()))
      *info.mutable_state_snapshot() = *std::move(snapshot);
  };
  ListManyOfRay(context, kNodes, request.limit(), matches, add, TallyIn(reply));
  return absl::OkStatus();
}

void NodeService::GetAddresses(const CallPtr<wire::GetAllNodeAddressAndLivenessRequest,
                                             wire::GetAllNodeAddressAndLivenessReply>& call) {
  shared_.routes.Answer(call, kRead, [this, &asked = *call](Context& /*context*/) {
    for (const std::string& id : asked.request.node_ids())
      GCS_RETURN_IF_ERROR(ReadId(kNodeId, id).status());
    asked.encoded = addresses_.List(asked.request);
    return absl::OkStatus();
  });
}

void NodeService::CheckAlive(const CheckAliveCall& call) {
  const auto answer = [this, call] {
    shared_.routes.Answer(call, kSoft, [this, &asked = *call](Context& context) {
      asked.reply.set_is_leader(!asked.head || heads_.IsSurelyActive(asked.head->node_id));
      return IsAlive(context, asked.request, asked.reply);
    });
  };
  // A spare's dashboard asks like this every five seconds, and takes five more to act on the
  // answer. Holding the question tells it of its promotion at once.
  if (call->waits_for_ever && call->request.node_ids().empty() &&
      !shared_.raylets.contains(call->head->node_id) &&
      FindSpare(shared_.durable, call->head->node_id)) {
    return heads_.AwaitNewHead(call, answer);
  }
  answer();
}

// A raylet ends itself on "no", so that is said only of a death that is stored.
absl::Status NodeService::IsAlive(Context& context, const wire::CheckAliveRequest& request,
                                  wire::CheckAliveReply& reply) const {
  for (const std::string& bytes : request.node_ids()) {
    GCS_ASSIGN_OR_RETURN(const std::string id, ReadId(kNodeId, bytes));
    reply.add_raylet_alive(shared_.raylets.contains(id) ||
                           control::IsLive(context.durable().Find(kNodes, id)) ||
                           FindSpare(context.durable(), id));
  }
  // A node that we do not know may have registered with our successor, and would end on this
  // answer.
  if (std::ranges::count(reply.raylet_alive(), false) > 0)
    GCS_RETURN_IF_ERROR(context.AwaitLease());
  reply.set_ray_version(shared_.settings.release.text());
  return absl::OkStatus();
}

// The raylets then unregister by themselves.
void NodeService::ShutDown(const CallPtr<wire::DrainNodeRequest, wire::DrainNodeReply>& call) {
  for (const wire::DrainNodeData& node : call->request.drain_node_data()) {
    if (const auto id = ReadId(kNodeId, node.node_id()); !id.ok()) return call->Finish(id.status());
  }
  const auto await_lease = [](Context& /*context*/) { return absl::OkStatus(); };
  shared_.routes.Run(*call, kRead, await_lease, [this, call](const absl::Status& status) {
    if (!status.ok()) return call->Finish(status);
    wire::ShutdownRayletRequest shutdown;
    shutdown.set_graceful(true);
    for (const wire::DrainNodeData& node : call->request.drain_node_data()) {
      shared_.peers.Tell(AddressOfRaylet(node.node_id()), shutdown);
      call->reply.add_drain_node_status()->set_node_id(node.node_id());
    }
    call->Finish();
  });
}

absl::Status NodeService::GetClusterId(Context& /*context*/,
                                       const wire::GetClusterIdRequest& /*request*/,
                                       wire::GetClusterIdReply& reply) const {
  reply.set_cluster_id(cluster_id_);
  return absl::OkStatus();
}

}  // namespace gcs::ray
