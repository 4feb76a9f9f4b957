#include "server/ray/convert/workers.h"

#include "server/ray/convert/addresses.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {
namespace {

constexpr std::pair<wire::WorkerExitType, v1::WorkerExitType> kExitTypes[] = {
    {wire::INTENDED_SYSTEM_EXIT, v1::WORKER_EXIT_TYPE_INTENDED_SYSTEM_EXIT},
    {wire::USER_ERROR, v1::WORKER_EXIT_TYPE_USER_ERROR},
    {wire::INTENDED_USER_EXIT, v1::WORKER_EXIT_TYPE_INTENDED_USER_EXIT},
    {wire::NODE_OUT_OF_MEMORY, v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY},
};

wire::WorkerExitType ToRay(v1::WorkerExitType type) {
  for (const auto& [theirs, ours] : kExitTypes) {
    if (ours == type) return theirs;
  }
  return wire::SYSTEM_ERROR;
}

}  // namespace

v1::WorkerExitType FromRay(wire::WorkerExitType type) {
  for (const auto& [theirs, ours] : kExitTypes) {
    if (theirs == type) return ours;
  }
  return v1::WORKER_EXIT_TYPE_SYSTEM_ERROR;
}

absl::Status Describe(const wire::WorkerTableData& data, v1::Worker& worker) {
  GCS_ASSIGN_OR_RETURN(const v1::Address address, FromRay(data.worker_address()));
  GCS_ASSIGN_OR_RETURN(std::string job_id, ReadId(kJobId, data.job_id()));
  GCS_ASSIGN_OR_RETURN(*worker.mutable_id(), RequireId(kWorkerId, address.worker_id()));
  worker.set_node_id(address.node_id());
  worker.set_is_driver(data.worker_type() == wire::DRIVER);
  // A driver's id starts with its job's.
  if (worker.is_driver()) job_id = worker.id().substr(0, kJobId.size);
  if (!job_id.empty()) worker.set_job_id(job_id);
  worker.set_host(address.host());
  worker.set_port(address.port());
  worker.set_pid(data.pid());
  worker.set_payload(data.SerializeAsString());
  worker.set_runtime(v1::NODE_RUNTIME_RAY);
  return absl::OkStatus();
}

wire::WorkerTableData ToRay(const v1::Worker& worker) {
  auto data = Unpack<wire::WorkerTableData>(worker.payload());
  if (!data.has_worker_address()) {
    // So far it is known only from a lease.
    wire::Address& address = *data.mutable_worker_address();
    address.set_node_id(worker.node_id());
    address.set_worker_id(worker.id());
    address.set_ip_address(worker.host());
    address.set_port(static_cast<int>(worker.port()));
    data.set_pid(worker.pid());
  }
  data.set_is_alive(worker.state() == v1::WORKER_STATE_ALIVE);
  if (data.is_alive()) return data;
  if (!data.has_exit_type()) data.set_exit_type(ToRay(worker.exit_type()));
  if (!data.has_exit_detail()) data.set_exit_detail(worker.exit_detail());
  if (data.end_time_ms() == 0) data.set_end_time_ms(worker.end_time_ms());
  return data;
}

}  // namespace gcs::ray
