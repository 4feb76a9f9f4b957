#include "server/ray/services/autoscaler.h"

#include "ray/raylet.pb.h"
#include "server/ray/convert/keys.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/ray/services/cluster_state.h"

namespace gcs::ray {
namespace {

namespace scaler = wire::autoscaler;

constexpr double kCancellingShare = 0.1;

absl::Status ReportConfig(control::Context& context,
                          const scaler::ReportClusterConfigRequest& request,
                          scaler::ReportClusterConfigReply& /*reply*/) {
  return SetKey(context, kAutoscalerNamespace, "__autoscaler_cluster_config",
                request.cluster_config().SerializeAsString());
}

}  // namespace

template <typename Request, typename Reply>
void AutoscalerService::Describe(const CallPtr<Request, Reply>& call) {
  const auto rule = [this, call, now = shared_.loop.Monotonic()](control::Context& context) {
    scaler::ClusterResourceState& state = *call->reply.mutable_cluster_resource_state();
    state.set_cluster_resource_state_version(version_ + 1);
    context.AfterCommit([this] { ++version_; });
    state.set_cluster_session_name(shared_.settings.session_name);
    if (reported_) {
      state.set_last_seen_autoscaler_state_version(reported_->autoscaler_state_version());
      if constexpr (requires { call->reply.autoscaling_state(); })
        *call->reply.mutable_autoscaling_state() = *reported_;
    }
    if (constraint_) *state.add_cluster_resource_constraints() = *constraint_;
    DescribeCluster(context, shared_.settings, shared_.reports, now, state);
    return absl::OkStatus();
  };
  shared_.routes.Answer(call, kRead, rule);
}

AutoscalerService::AutoscalerService(const Shared& shared, ChangePublisher& changes)
    : shared_(shared),
      changes_(changes),
      cancelling_(shared.loop, "cancelling infeasible tasks",
                  std::bind_front(&AutoscalerService::CancelInfeasible, this), kCancellingShare) {
  shared.routes.Add(kRead, this,
                    &AutoscalerService::Describe<scaler::GetClusterResourceStateRequest,
                                                 scaler::GetClusterResourceStateReply>);
  shared.routes.Add(
      kRead, this,
      &AutoscalerService::Describe<scaler::GetClusterStatusRequest, scaler::GetClusterStatusReply>);
  shared.routes.Add(kSoft, this, &AutoscalerService::Report);
  shared.routes.AllowLarge<scaler::ReportAutoscalingStateRequest>();
  shared.routes.Add(kSoft, this, &AutoscalerService::Constrain);
  shared.routes.Add(kWrite, ReportConfig);
  shared.routes.Add(kSoft, this, &AutoscalerService::Resize);
}

void AutoscalerService::Report(const CallPtr<scaler::ReportAutoscalingStateRequest,
                                             scaler::ReportAutoscalingStateReply>& call) {
  const scaler::AutoscalingState& state = call->request.autoscaling_state();
  if (reported_ && state.autoscaler_state_version() < reported_->autoscaler_state_version())
    return call->Finish();
  const int known_infeasible = reported_ ? reported_->infeasible_resource_requests_size() : 0;
  reported_ = state;
  if (shared_.settings.config.cancel_infeasible) {
    hopeless_.clear();
    for (const scaler::ResourceRequest& request : state.infeasible_resource_requests())
      hopeless_.insert(Sorted(request.resources_bundle()));
    has_changed_in_pass_ = !cancelled_through_.empty();
    if (!hopeless_.empty()) cancelling_.Wake();
  } else if (state.infeasible_resource_requests_size() > known_infeasible) {
    changes_.Warn(
        "", shared_.settings.session_name, "infeasible_resource_requests",
        "There are tasks with infeasible resource requests that cannot be scheduled. Add a "
        "kind of node that has those resources, or set "
        "'RAY_enable_infeasible_task_early_exit=true' to have such tasks fail at once.");
  }
  call->Finish();
}

bool AutoscalerService::CancelInfeasible(TimeSlice& slice) {
  while (slice.TakeStep()) {
    const auto next = shared_.raylets.upper_bound(cancelled_through_);
    if (next == shared_.raylets.end()) {
      cancelled_through_.clear();
      return !std::exchange(has_changed_in_pass_, false);
    }
    const std::string& node_id = cancelled_through_ = next->first;
    const auto load = shared_.reports.LoadOf(node_id).value_or(RayletReports::Load());
    wire::CancelLeasesWithResourceShapesRequest request;
    for (const wire::ResourceDemand& demand :
         load.data.resource_load_by_shape().resource_demands()) {
      if (demand.num_infeasible_requests_queued() > 0 && hopeless_.contains(Sorted(demand.shape())))
        *request.add_resource_shapes()->mutable_resource_shape() = demand.shape();
    }
    if (!request.resource_shapes().empty())
      shared_.peers.Tell(AddressOfRaylet(node_id), request, {.insist = false});
  }
  return false;
}

void AutoscalerService::Constrain(
    const CallPtr<scaler::RequestClusterResourceConstraintRequest,
                  scaler::RequestClusterResourceConstraintReply>& call) {
  constraint_ = call->request.cluster_resource_constraint();
  call->Finish();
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
      AddressOfRaylet(*node_id), request, {},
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
