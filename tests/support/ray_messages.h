#pragma once

#include "ray/group.pb.h"
#include "ray/job.pb.h"
#include "ray/kv.pb.h"
#include "ray/node.pb.h"
#include "ray/task_spec.pb.h"
#include "ray/worker.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

// Each raylet and worker of a test is known by a number, which is its port and makes up its id.

inline std::string IdOf(IdKind kind, int number) {
  std::string id = absl::StrCat(number);
  id.resize(kind.size, '.');
  return id;
}

inline wire::Address AddressOf(int node, int worker) {
  wire::Address address;
  address.set_node_id(IdOf(kNodeId, node));
  address.set_worker_id(IdOf(kWorkerId, worker));
  address.set_ip_address("127.0.0.1");
  address.set_port(worker);
  return address;
}

inline wire::RegisterNodeRequest NewRaylet(int node, double cpus) {
  wire::RegisterNodeRequest request;
  wire::GcsNodeInfo& info = *request.mutable_node_info();
  info.set_node_id(IdOf(kNodeId, node));
  info.set_node_manager_address("127.0.0.1");
  info.set_node_manager_port(node);
  (*info.mutable_resources_total())["CPU"] = cpus;
  return request;
}

// Its agent has the port 1000 more than its number.
inline wire::RegisterNodeRequest NewHead(int node) {
  wire::RegisterNodeRequest request = NewRaylet(node, 0);
  request.mutable_node_info()->set_is_head_node(true);
  request.mutable_node_info()->set_metrics_agent_port(1000 + node);
  return request;
}

inline wire::AddJobRequest NewJob(int job) {
  wire::AddJobRequest request;
  request.mutable_data()->set_job_id(IdOf(kJobId, job));
  return request;
}

inline wire::MarkJobFinishedRequest EndOfJob(int job) {
  wire::MarkJobFinishedRequest request;
  request.set_job_id(IdOf(kJobId, job));
  return request;
}

inline wire::ReportWorkerFailureRequest EndOfWorker(const wire::Address& worker) {
  wire::ReportWorkerFailureRequest request;
  *request.mutable_worker_failure()->mutable_worker_address() = worker;
  request.mutable_worker_failure()->set_exit_type(wire::SYSTEM_ERROR);
  return request;
}

// A RegisterActorRequest or a CreateActorRequest. The actor is of job 1, and needs one CPU.
template <typename Request>
Request NewActor(int actor, const wire::Address& owner, int max_restarts = 0) {
  Request request;
  wire::TaskSpec& spec = *request.mutable_task_spec();
  spec.set_type(wire::ACTOR_CREATION_TASK);
  spec.set_job_id(IdOf(kJobId, 1));
  *spec.mutable_caller_address() = owner;
  (*spec.mutable_required_resources())["CPU"] = 1;
  spec.mutable_actor_creation_task_spec()->set_actor_id(IdOf(kActorId, actor));
  spec.mutable_actor_creation_task_spec()->set_max_actor_restarts(max_restarts);
  return request;
}

// Of job 1, with one CPU in each bundle.
inline wire::CreatePlacementGroupRequest NewGroup(int group, int bundles,
                                                  wire::PlacementStrategy strategy) {
  wire::CreatePlacementGroupRequest request;
  wire::PlacementGroupSpec& spec = *request.mutable_placement_group_spec();
  spec.set_placement_group_id(IdOf(kGroupId, group));
  spec.set_creator_job_id(IdOf(kJobId, 1));
  spec.set_strategy(strategy);
  for (int i = 0; i < bundles; ++i) (*spec.add_bundles()->mutable_unit_resources())["CPU"] = 1;
  return request;
}

inline wire::RemovePlacementGroupRequest EndOfGroup(int group) {
  wire::RemovePlacementGroupRequest request;
  request.set_placement_group_id(IdOf(kGroupId, group));
  return request;
}

inline wire::InternalKVPutRequest PutOf(const std::string& key, std::string value) {
  wire::InternalKVPutRequest request;
  request.set_namespace_("ns");
  request.set_key(key);
  request.set_value(std::move(value));
  request.set_overwrite(true);
  return request;
}

// How a call has ended, with the status that Ray puts into a reply as INTERNAL.
template <typename Reply>
absl::Status StatusIn(const absl::StatusOr<Reply>& reply) {
  if (!reply.ok() || reply->status().code() == 0) return reply.status();
  return absl::InternalError(reply->status().message());
}

// It reads the status of any reply that has one.
using AnyReply = wire::AddJobReply;

}  // namespace gcs::ray
