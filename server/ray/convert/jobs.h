#pragma once

#include "gcs/v1/job.pb.h"
#include "ray/job.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

// As a running job, without its start time.
absl::StatusOr<v1::Job> FromRay(const wire::JobTableData& data);
wire::JobTableData ToRay(const v1::Job& job);

}  // namespace gcs::ray
