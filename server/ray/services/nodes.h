#pragma once

#include "ray/node.pb.h"
#include "server/ray/raylet/shared.h"
#include "server/ray/raylet/syncer.h"

namespace gcs::ray {

class NodeService {
 public:
  NodeService(const Shared& shared, const Syncer& syncer);

 private:
  absl::Status GetAll(control::Context& context, const wire::GetAllNodeInfoRequest& request,
                      wire::GetAllNodeInfoReply& reply);
  absl::Status CheckAlive(control::Context& context, const wire::CheckAliveRequest& request,
                          wire::CheckAliveReply& reply);
  absl::Status ShutDown(control::Context& context, const wire::DrainNodeRequest& request,
                        wire::DrainNodeReply& reply);

  const Shared shared_;
  const Syncer& syncer_;
  // As stored.
  std::set<std::string, std::less<>> live_;
};

}  // namespace gcs::ray
