#include "server/entities/nodes/resources.h"

#include <algorithm>

#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/entities/nodes/nodes.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

using Quantities = google::protobuf::Map<std::string, double>;

bool Equal(const Quantities& a, const Quantities& b) {
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& entry) {
           return b.contains(entry.first) && b.at(entry.first) == entry.second;
         });
}

absl::Status Update(Context& context, const v1::UpdateResourcesRequest& request,
                    v1::UpdateResourcesReply& reply) {
  GCS_RETURN_IF_ERROR(CheckQuantities(request.set()));
  v1::Node node;
  GCS_RETURN_IF_ERROR(RequireLiveNode(context, request.node_id(), request.if_revision(), node));
  GCS_RETURN_IF_ERROR(RequireNative(node));
  for (const auto& [name, total] : request.set()) (*node.mutable_total_resources())[name] = total;
  for (const std::string& name : request.remove()) node.mutable_total_resources()->erase(name);
  reply.set_revision(context.txn.revision());
  return PutChecked(context.txn, kNodes, "the node", node.id(), node);
}

absl::Status Report(Context& context, const v1::ReportResourcesRequest& request,
                    v1::ReportResourcesReply& /*reply*/) {
  GCS_RETURN_IF_ERROR(CheckQuantities(request.available()));
  auto resources = context.soft.Get(kResources, request.node_id());
  if (!resources) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", request.node_id()));
    return context.Wait();  // For its registration to be stored.
  }
  *resources->mutable_available() = request.available();
  resources->set_load(request.load());
  resources->set_report_time_ms(context.now_ms);
  return PutChecked(context.soft, kResources, "the report", request.node_id(), *resources);
}

absl::Status Get(Context& context, const v1::GetResourcesRequest& request,
                 v1::GetResourcesReply& reply) {
  v1::Node node;
  GCS_RETURN_IF_ERROR(RequireLiveNode(context, request.node_id(), 0, node));
  *reply.mutable_resources() = ResourcesOf(context.soft.Find(kResources, node.id()), node);
  return absl::OkStatus();
}

absl::Status List(Context& context, const v1::ListResourcesRequest& request,
                  v1::ListResourcesReply& reply) {
  size_t report_bytes = 0;
  const auto add = [&](const state::Row& row) {
    report_bytes += (*reply.add_resources() =
                         ResourcesOf(context.soft.Find(kResources, row.key()), kNodes.Decode(row)))
                        .ByteSizeLong();
    return true;
  };
  return ListPage(context.txn,
                  state::Selector{&kNodes}.Where(kByState, StateValue(v1::NODE_STATE_ALIVE)),
                  request.page(), *reply.mutable_page(), add, &report_bytes);
}

FeedOrError Watch(Context& context, const v1::WatchResourcesRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("node", request.node_id()));
  return context.Watch(state::Selector{&kResources}.Only(request.node_id()), ResumeFrom(request));
}

}  // namespace

v1::NodeResources ResourcesOf(const state::Row& report, const v1::Node& node) {
  v1::NodeResources resources = report ? kResources.Decode(report) : v1::NodeResources();
  resources.set_node_id(node.id());
  if (TraitsOf(node.runtime()).reports_totals && resources.report_time_ms() != 0) return resources;
  if (resources.report_time_ms() == 0) *resources.mutable_available() = node.total_resources();
  for (const auto& [name, quantity] : resources.total()) {
    if (!node.total_resources().contains(name)) resources.mutable_available()->erase(name);
  }
  *resources.mutable_total() = node.total_resources();
  return resources;
}

void AddResourceRules(Rules& rules) { rules.AddAll(Update, Report, Get, List, Watch); }

void UpdateResourceRow(state::Database& soft_tables, const NodeEvent& node) {
  state::Transaction soft(soft_tables);
  if (!IsLive(node.after)) {
    soft.Erase(kResources, node.key());
  } else if (node.begins() ||
             !Equal(node.old_record().total_resources(), node.record().total_resources())) {
    v1::NodeResources resources = ResourcesOf(soft.Find(kResources, node.key()), node.record());
    soft.Put(kResources, node.key(), resources);
  }
  soft.Commit();
}

bool HasResourceReport(Context& context, absl::string_view node_id) {
  const auto resources = context.soft.Get(kResources, node_id);
  return resources && resources->report_time_ms() != 0;
}

}  // namespace gcs::control
