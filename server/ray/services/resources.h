#pragma once

#include "server/ray/raylet/resource_load_poller.h"

namespace gcs::ray {

class ResourceService {
 public:
  ResourceService(const Shared& shared, const ResourceLoadPoller& loads);

 private:
  absl::Status GetUsage(control::Context& context, const wire::GetAllResourceUsageRequest& request,
                        wire::GetAllResourceUsageReply& reply);

  const Settings& settings_;
  const ResourceLoadPoller& loads_;
};

}  // namespace gcs::ray
