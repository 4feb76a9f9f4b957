#pragma once

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

class ResourceService {
 public:
  explicit ResourceService(const Shared& shared);

 private:
  absl::Status GetUsage(control::Context& context, const wire::GetAllResourceUsageRequest& request,
                        wire::GetAllResourceUsageReply& reply) const;

  const Settings& settings_;
  const Raylets& raylets_;
};

}  // namespace gcs::ray
