#include "server/ray/services/autoscaler.h"

#include "ray/raylet.pb.h"
#include "server/ray/services/cluster_state.h"
#include "server/ray/services/keys.h"

namespace gcs::ray {
namespace {

namespace scaler = wire::autoscaler;

absl::Status ReportConfig(control::Context& context,
                          const scaler::ReportClusterConfigRequest& request,
                          scaler::ReportClusterConfigReply& /*reply*/) {
  return SetKey(context, kAutoscalerNamespace, "__autoscaler_cluster_config",
                request.cluster_config().SerializeAsString());
}

}  // namespace

AutoscalerService::AutoscalerService(const Shared& shared, const ResourceLoadPoller& loads,
                                     const Syncer& syncer, ChangePublisher& changes)
    : shared_(shared), loads_(loads), syncer_(syncer), changes_(changes) {
  shared.routes.Add(kRead, this, &AutoscalerService::GetState);
  shared.routes.Add(kRead, this, &AutoscalerService::GetStatus);
  shared.routes.Add(kSoft, this, &AutoscalerService::Report);
  shared.routes.Add(kSoft, this, &AutoscalerService::Constrain);
  shared.routes.Add(kWrite, ReportConfig);
  shared.routes.Add(this, &AutoscalerService::Resize);
}

void AutoscalerService::Describe(Context& context, scaler::ClusterResourceState& state) {
  state.set_cluster_resource_state_version(++version_);
  state.set_cluster_session_name(shared_.settings.session_name);
  if (reported_)
    state.set_last_seen_autoscaler_state_version(reported_->autoscaler_state_version());
  if (constraint_) *state.add_cluster_resource_constraints() = *constraint_;
  DescribeCluster(context, shared_.settings, loads_, syncer_, state);
}

absl::Status AutoscalerService::GetState(Context& context,
                                         const scaler::GetClusterResourceStateRequest& /*request*/,
                                         scaler::GetClusterResourceStateReply& reply) {
  Describe(context, *reply.mutable_cluster_resource_state());
  return absl::OkStatus();
}

absl::Status AutoscalerService::GetStatus(Context& context,
                                          const scaler::GetClusterStatusRequest& /*request*/,
                                          scaler::GetClusterStatusReply& reply) {
  Describe(context, *reply.mutable_cluster_resource_state());
  if (reported_) *reply.mutable_autoscaling_state() = *reported_;
  return absl::OkStatus();
}

absl::Status AutoscalerService::Report(Context& /*context*/,
                                       const scaler::ReportAutoscalingStateRequest& request,
                                       scaler::ReportAutoscalingStateReply& /*reply*/) {
  const scaler::AutoscalingState& state = request.autoscaling_state();
  if (reported_ && state.autoscaler_state_version() < reported_->autoscaler_state_version()) {
    return absl::OkStatus();
  }
  const int known_infeasible = reported_ ? reported_->infeasible_resource_requests_size() : 0;
  reported_ = state;
  if (shared_.settings.config.cancel_infeasible) {
    CancelInfeasible();
  } else if (state.infeasible_resource_requests_size() > known_infeasible) {
    changes_.Warn(
        "", shared_.settings.session_name, "infeasible_resource_requests",
        "There are tasks with infeasible resource requests that cannot be scheduled. Add a "
        "kind of node that has those resources, or set "
        "'RAY_enable_infeasible_task_early_exit=true' to have such tasks fail at once.");
  }
  return absl::OkStatus();
}

void AutoscalerService::CancelInfeasible() {
  std::set<std::map<std::string, double>> hopeless;
  for (const scaler::ResourceRequest& request : reported_->infeasible_resource_requests()) {
    hopeless.insert(Sorted(request.resources_bundle()));
  }
  for (const auto& [node_id, load] : loads_.all()) {
    wire::CancelLeasesWithResourceShapesRequest request;
    for (const wire::ResourceDemand& demand :
         load.data.resource_load_by_shape().resource_demands()) {
      if (demand.num_infeasible_requests_queued() > 0 &&
          hopeless.contains(Sorted(demand.shape()))) {
        *request.add_resource_shapes()->mutable_resource_shape() = demand.shape();
      }
    }
    if (!request.resource_shapes().empty())
      shared_.peers.Tell(Raylet(node_id), request, {.insist = false});
  }
}

absl::Status AutoscalerService::Constrain(
    Context& /*context*/, const scaler::RequestClusterResourceConstraintRequest& request,
    scaler::RequestClusterResourceConstraintReply& /*reply*/) {
  constraint_ = request.cluster_resource_constraint();
  return absl::OkStatus();
}

// The new totals reach the server as the raylet reports them.
void AutoscalerService::Resize(const CallPtr<scaler::ResizeRayletResourceInstancesRequest,
                                             scaler::ResizeRayletResourceInstancesReply>& call) {
  const absl::StatusOr<std::string> node_id = RequireId(kNodeId, call->request.node_id());
  if (!node_id.ok())
    return call->Finish(RayError(Code::kInvalidArgument, node_id.status().message()));
  wire::ResizeLocalResourceInstancesRequest request;
  *request.mutable_resources() = call->request.resources();
  shared_.peers.Call<wire::ResizeLocalResourceInstancesReply>(
      Raylet(*node_id), request, {},
      [call](const absl::StatusOr<wire::ResizeLocalResourceInstancesReply>& reply) {
        if (absl::IsUnavailable(reply.status())) {
          return call->Finish(NotFound("Raylet ", Hex(call->request.node_id()), " is not alive."));
        }
        if (!reply.ok())
          return call->Finish(RayError(Code::kInvalidArgument, reply.status().message()));
        *call->reply.mutable_total_resources() = reply->total_resources();
        call->Finish();
      });
}

}  // namespace gcs::ray
