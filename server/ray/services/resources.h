#pragma once

#include "server/ray/raylet/loads.h"

namespace gcs::ray {

class ResourceService {
 public:
  ResourceService(const Shared& shared, const Loads& loads);

 private:
  absl::Status GetUsage(control::Context& context, const wire::GetAllResourceUsageRequest& request,
                        wire::GetAllResourceUsageReply& reply);

  const Settings& settings_;
  const Loads& loads_;
};

}  // namespace gcs::ray
