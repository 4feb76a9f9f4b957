#pragma once

#include "ray/node.pb.h"
#include "server/ray/heads/heads.h"
#include "server/ray/raylet/shared.h"
#include "server/ray/services/node_addresses.h"

namespace gcs::ray {

// Ray's methods for nodes. A raylet ends itself when it is told that it is dead, so that is said
// only of a durable death, and only with the lease. It belongs to the loop.
class NodeService {
 public:
  NodeService(const Shared& shared, Heads& heads, const std::string& cluster_id);

  NodeAddresses& addresses() { return addresses_; }

 private:
  using CheckAliveCall = CallPtr<wire::CheckAliveRequest, wire::CheckAliveReply>;

  void Register(const Heads::RegisterCall& call);
  absl::Status Unregister(control::Context& context, const wire::UnregisterNodeRequest& request,
                          wire::UnregisterNodeReply& reply) const;
  void GetAddresses(const CallPtr<wire::GetAllNodeAddressAndLivenessRequest,
                                  wire::GetAllNodeAddressAndLivenessReply>& call);
  void GetAll(const CallPtr<wire::GetAllNodeInfoRequest, wire::GetAllNodeInfoReply>& call);
  absl::Status List(control::Context& context, const wire::GetAllNodeInfoRequest& request,
                    wire::GetAllNodeInfoReply& reply) const;
  void CheckAlive(const CheckAliveCall& call);
  absl::Status IsAlive(control::Context& context, const wire::CheckAliveRequest& request,
                       wire::CheckAliveReply& reply) const;
  absl::Status GetClusterId(control::Context& context, const wire::GetClusterIdRequest& request,
                            wire::GetClusterIdReply& reply) const;
  void ShutDown(const CallPtr<wire::DrainNodeRequest, wire::DrainNodeReply>& call);

  const Shared shared_;
  Heads& heads_;
  const std::string cluster_id_;
  NodeAddresses addresses_;
};

}  // namespace gcs::ray
