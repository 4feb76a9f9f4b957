#pragma once

#include <string>

#include "ray/kv.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"

// Ray's keys are the core's. A namespace that is not text gets its Printable form.
namespace gcs::ray {

// Ray's internal key-value store, on the same keys as gcs.v1. It belongs to the loop.
class KeyService {
 public:
  explicit KeyService(const Shared& shared);

 private:
  void Put(const CallPtr<wire::InternalKVPutRequest, wire::InternalKVPutReply>& call);
  absl::Status GetConfig(control::Context& context, const wire::GetInternalConfigRequest& request,
                         wire::GetInternalConfigReply& reply) const;

  const Shared shared_;
};

}  // namespace gcs::ray
