#pragma once

#include "ray/autoscaler.pb.h"
#include "server/ray/pubsub/change_publisher.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

inline constexpr char kAutoscalerNamespace[] = "__autoscaler";

// Serves Ray's autoscaler: it shows the demand, and takes its reports. Those are kept in memory
// only, apart from its configuration. Drains has the service's DrainNode. It belongs to the loop.
class AutoscalerService {
 public:
  AutoscalerService(const Shared& shared, ChangePublisher& changes);

  // Its autoscaler numbers its reports from the start.
  void OnNewHead() { reported_.reset(); }

 private:
  // For the two methods that show the cluster's state.
  template <typename Request, typename Reply>
  void Describe(const CallPtr<Request, Reply>& call);
  void Report(const CallPtr<wire::autoscaler::ReportAutoscalingStateRequest,
                            wire::autoscaler::ReportAutoscalingStateReply>& call);
  void Constrain(const CallPtr<wire::autoscaler::RequestClusterResourceConstraintRequest,
                               wire::autoscaler::RequestClusterResourceConstraintReply>& call);
  void Resize(const CallPtr<wire::autoscaler::ResizeRayletResourceInstancesRequest,
                            wire::autoscaler::ResizeRayletResourceInstancesReply>& call);
  bool CancelInfeasible(TimeSlice& slice);

  const Shared shared_;
  ChangePublisher& changes_;
  int64_t version_ = 0;
  std::optional<wire::autoscaler::AutoscalingState> reported_;
  std::optional<wire::autoscaler::ClusterResourceConstraint> constraint_;
  // The shapes that no node will ever have, and the last raylet that was told of them.
  std::set<std::map<std::string, double>> hopeless_;
  std::string cancelled_through_;
  bool has_changed_in_pass_ = false;
  SlicedTask cancelling_;
};

}  // namespace gcs::ray
