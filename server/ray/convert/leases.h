#pragma once

#include "gcs/v1/command.pb.h"
#include "ray/raylet.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

wire::RequestWorkerLeaseRequest ToLeaseRequest(const v1::LeaseWorker& lease,
                                               const wire::TaskSpec& spec);

v1::LeaseResult FromRay(const wire::RequestWorkerLeaseReply& reply);

}  // namespace gcs::ray
