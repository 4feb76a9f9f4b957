#pragma once

#include "ray/job.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Ray's methods for jobs. A listing also asks each running driver whether it has tasks. It belongs
// to the loop.
class JobService {
 public:
  explicit JobService(const Shared& shared);

 private:
  using ListCall = CallPtr<wire::GetAllJobInfoRequest, wire::GetAllJobInfoReply>;

  void GetAll(const ListCall& call);
  void AskDrivers(const ListCall& call);

  const Shared shared_;
};

}  // namespace gcs::ray
