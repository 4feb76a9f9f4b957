#pragma once

#include "gcs/v1/worker.pb.h"
#include "ray/worker.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

// Replaces what the record says about the process. It leaves the state alone.
absl::Status Describe(const wire::WorkerTableData& data, v1::Worker& worker);
wire::WorkerTableData ToRay(const v1::Worker& worker);

v1::WorkerExitType FromRay(wire::WorkerExitType type);

}  // namespace gcs::ray
