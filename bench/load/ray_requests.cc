#include "bench/load/ray_requests.h"

#include "base/bytes.h"

namespace gcs::bench {

std::string JobId(uint32_t number) { return BigEndian(number).substr(4); }
std::string GroupId(uint64_t number) { return RayId(number).substr(0, 14) + JobId(1); }

std::string ActorId(uint64_t number) {
  return RayId(number).substr(0, 4) + BigEndian(number) + JobId(1);
}

uint64_t NumberOfActor(const std::string& actor_id) { return FromBigEndian(actor_id.substr(4, 8)); }

wire::AddJobRequest NewJob(uint32_t number, const wire::Address& driver) {
  wire::AddJobRequest request;
  request.mutable_data()->set_job_id(JobId(number));
  request.mutable_data()->mutable_config()->set_ray_namespace(kNamespace);
  *request.mutable_data()->mutable_driver_address() = driver;
  return request;
}

wire::CreatePlacementGroupRequest NewGroup(uint64_t number, wire::PlacementStrategy strategy,
                                           uint64_t bundles, double cpus_each) {
  wire::CreatePlacementGroupRequest request;
  wire::PlacementGroupSpec& spec = *request.mutable_placement_group_spec();
  spec.set_placement_group_id(GroupId(number));
  spec.set_creator_job_id(JobId(1));
  spec.set_creator_actor_dead(true);
  spec.set_strategy(strategy);
  for (int index = 0; std::cmp_less(index, bundles); ++index) {
    wire::Bundle& bundle = *spec.add_bundles();
    bundle.mutable_bundle_id()->set_placement_group_id(spec.placement_group_id());
    bundle.mutable_bundle_id()->set_bundle_index(index);
    (*bundle.mutable_unit_resources())["CPU"] = cpus_each;
  }
  return request;
}

wire::WaitPlacementGroupUntilReadyRequest WaitForGroup(uint64_t number) {
  wire::WaitPlacementGroupUntilReadyRequest request;
  request.set_placement_group_id(GroupId(number));
  return request;
}

wire::RemovePlacementGroupRequest EndOfGroup(uint64_t number) {
  wire::RemovePlacementGroupRequest request;
  request.set_placement_group_id(GroupId(number));
  return request;
}

wire::TaskSpec ActorSpec(uint64_t number, const wire::Address& owner) {
  constexpr int kTaskIdField = 6;
  wire::TaskSpec spec;
  spec.set_type(wire::ACTOR_CREATION_TASK);
  spec.set_job_id(JobId(1));
  OtherFields(spec).AddLengthDelimited(kTaskIdField, std::string(8, '\xff') + ActorId(number));
  spec.mutable_function_descriptor()->mutable_python_function_descriptor()->set_class_name("Bench");
  *spec.mutable_caller_address() = owner;
  (*spec.mutable_required_resources())["CPU"] = 1;
  spec.mutable_actor_creation_task_spec()->set_actor_id(ActorId(number));
  spec.mutable_actor_creation_task_spec()->set_ray_namespace(kNamespace);
  return spec;
}

wire::ReportWorkerFailureRequest EndOfWorker(const wire::Address& worker,
                                             wire::WorkerExitType exit) {
  wire::ReportWorkerFailureRequest request;
  *request.mutable_worker_failure()->mutable_worker_address() = worker;
  request.mutable_worker_failure()->set_exit_type(exit);
  return request;
}

}  // namespace gcs::bench
