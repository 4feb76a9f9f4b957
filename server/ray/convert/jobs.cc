#include "server/ray/convert/jobs.h"

#include "server/ray/convert/addresses.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {

absl::StatusOr<v1::Job> FromRay(const wire::JobTableData& data) {
  v1::Job job;
  GCS_ASSIGN_OR_RETURN(*job.mutable_id(), RequireId(kJobId, data.job_id()));
  GCS_ASSIGN_OR_RETURN(*job.mutable_driver(), FromRay(data.driver_address()));
  job.set_namespace_(data.config().ray_namespace());
  job.set_entrypoint(data.entrypoint());
  *job.mutable_metadata() = data.config().metadata();
  job.set_payload(data.SerializeAsString());
  job.set_runtime(v1::NODE_RUNTIME_RAY);
  job.set_state(v1::JOB_STATE_RUNNING);
  return job;
}

wire::JobTableData ToRay(const v1::Job& job) {
  auto data = Unpack<wire::JobTableData>(job.payload());
  data.set_is_dead(job.state() == v1::JOB_STATE_FINISHED);
  data.set_start_time(job.start_time_ms());
  data.set_end_time(job.end_time_ms());
  data.set_timestamp(data.is_dead() ? job.end_time_ms() : job.start_time_ms());
  return data;
}

}  // namespace gcs::ray
