#pragma once

#include "bench/load/ray_link.h"
#include "ray/group.pb.h"
#include "ray/job.pb.h"
#include "ray/task_spec.pb.h"
#include "ray/worker.pb.h"

// What Ray's drivers ask for, with all that Ray's own server insists on. Groups and actors are
// known by a number, and belong to job 1.
namespace gcs::bench {

std::string JobId(uint32_t number);
std::string GroupId(uint64_t number);
std::string ActorId(uint64_t number);
uint64_t NumberOfActor(const std::string& actor_id);

wire::AddJobRequest NewJob(uint32_t number, const wire::Address& driver);
wire::CreatePlacementGroupRequest NewGroup(uint64_t number, wire::PlacementStrategy strategy,
                                           uint64_t bundles, double cpus_each);
wire::WaitPlacementGroupUntilReadyRequest WaitForGroup(uint64_t number);
wire::RemovePlacementGroupRequest EndOfGroup(uint64_t number);
// It needs one CPU.
wire::TaskSpec ActorSpec(uint64_t number, const wire::Address& owner);
wire::ReportWorkerFailureRequest EndOfWorker(const wire::Address& worker,
                                             wire::WorkerExitType exit);

}  // namespace gcs::bench
