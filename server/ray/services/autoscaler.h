#pragma once

#include <optional>

#include "ray/autoscaler.pb.h"
#include "server/ray/pubsub/change_publisher.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/ray/raylet/syncer.h"

namespace gcs::ray {

inline constexpr char kAutoscalerNamespace[] = "__autoscaler";

// What the autoscaler reports is kept in memory only, apart from its configuration. Drains has the
// service's DrainNode.
class AutoscalerService {
 public:
  AutoscalerService(const Shared& shared, const ResourceLoadPoller& loads, const Syncer& syncer,
                    ChangePublisher& changes);

 private:
  using Context = control::Context;

  absl::Status GetState(Context& context,
                        const wire::autoscaler::GetClusterResourceStateRequest& request,
                        wire::autoscaler::GetClusterResourceStateReply& reply);
  absl::Status GetStatus(Context& context, const wire::autoscaler::GetClusterStatusRequest& request,
                         wire::autoscaler::GetClusterStatusReply& reply);
  absl::Status Report(Context& context,
                      const wire::autoscaler::ReportAutoscalingStateRequest& request,
                      wire::autoscaler::ReportAutoscalingStateReply& reply);
  absl::Status Constrain(Context& context,
                         const wire::autoscaler::RequestClusterResourceConstraintRequest& request,
                         wire::autoscaler::RequestClusterResourceConstraintReply& reply);
  void Resize(const CallPtr<wire::autoscaler::ResizeRayletResourceInstancesRequest,
                            wire::autoscaler::ResizeRayletResourceInstancesReply>& call);

  void Describe(Context& context, wire::autoscaler::ClusterResourceState& state);
  void CancelInfeasible();

  const Shared shared_;
  const ResourceLoadPoller& loads_;
  const Syncer& syncer_;
  ChangePublisher& changes_;
  int64_t version_ = 0;
  std::optional<wire::autoscaler::AutoscalingState> reported_;
  std::optional<wire::autoscaler::ClusterResourceConstraint> constraint_;
};

}  // namespace gcs::ray
