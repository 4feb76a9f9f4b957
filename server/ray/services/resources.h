#pragma once

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Ray's methods that show the nodes' resources and loads. They only read.
class ResourceService {
 public:
  explicit ResourceService(const Shared& shared);

 private:
  absl::Status GetUsage(control::Context& context, const wire::GetAllResourceUsageRequest& request,
                        wire::GetAllResourceUsageReply& reply) const;

  const Settings& settings_;
  const RayletReports& reports_;
};

}  // namespace gcs::ray
