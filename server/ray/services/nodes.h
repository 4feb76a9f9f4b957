#pragma once

#include "ray/node.pb.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

class NodeService {
 public:
  NodeService(const Shared& shared, const std::string& cluster_id);

 private:
  absl::Status GetAll(control::Context& context, const wire::GetAllNodeInfoRequest& request,
                      wire::GetAllNodeInfoReply& reply) const;
  absl::Status CheckAlive(control::Context& context, const wire::CheckAliveRequest& request,
                          wire::CheckAliveReply& reply) const;
  absl::Status GetClusterId(control::Context& context, const wire::GetClusterIdRequest& request,
                            wire::GetClusterIdReply& reply) const;
  void ShutDown(const CallPtr<wire::DrainNodeRequest, wire::DrainNodeReply>& call);

  const Shared shared_;
  const std::string cluster_id_;
};

}  // namespace gcs::ray
