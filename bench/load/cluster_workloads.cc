// Workloads on `count` simulated raylets. Each prints its phases.

#include <csignal>

#include "absl/time/clock.h"
#include "bench/load/cluster.h"
#include "bench/load/ray_requests.h"
#include "ray/actor.pb.h"
#include "ray/channels_2_57.pb.h"
#include "ray/node.pb.h"
#include "ray/resource.pb.h"

namespace gcs::bench {
namespace {

constexpr uint64_t kCallsAtOnce = 64;
constexpr uint64_t kActorsOnANode = 4;

absl::Status ForEach(uint64_t count, Pipeline::Operation operation) {
  return Pipeline::Run(count, kCallsAtOnce, std::move(operation), OnNetwork()).status();
}

absl::Status OnNetworkThread(const std::function<void()>& work) {
  return ForEach(1, [&](Pipeline::Done done) {
    work();
    done(absl::OkStatus());
  });
}

void PlaceGroup(Link& driver, const wire::CreatePlacementGroupRequest& group, Pipeline::Done done) {
  wire::WaitPlacementGroupUntilReadyRequest wait;
  wait.set_placement_group_id(group.placement_group_spec().placement_group_id());
  driver.Call<wire::CreatePlacementGroupReply>(group, [&driver, wait, done](const auto& reply) {
    if (!reply.ok()) return done(reply);
    driver.Call<wire::WaitPlacementGroupUntilReadyReply>(wait, done);
  });
}

absl::Status PlaceGroup(Link& driver, const wire::CreatePlacementGroupRequest& group) {
  return ForEach(1, [&](Pipeline::Done done) { PlaceGroup(driver, group, done); });
}

// The owner registers each, follows it, and has it created.
absl::Status CreateActors(const Cluster& cluster, Link& driver, uint64_t count,
                          uint64_t first = 0) {
  constexpr uint64_t kActorsAtOnce = 512;
  auto& subscriber = Lasting<RaySubscriber>(driver, "ControlPlanePubSubGcsService",
                                            ~uint64_t{0} / 2 + first, nullptr);
  GCS_RETURN_IF_ERROR(ForEach(1, [&](Pipeline::Done done) { subscriber.Start({}, done); }));
  const auto create = [&](Pipeline::Done done) {
    wire::RegisterActorRequest request;
    *request.mutable_task_spec() = ActorSpec(first + done.number, DriverOf(cluster));
    driver.Call<wire::RegisterActorReply>(request, [&, request, done](const auto& reply) {
      if (!reply.ok()) return done(reply);
      subscriber.Follow(wire::from_2_57::GCS_ACTOR_CHANNEL, ActorId(first + done.number));
      wire::CreateActorRequest creation;
      *creation.mutable_task_spec() = request.task_spec();
      driver.Call<wire::CreateActorReply>(creation, done);
    });
  };
  return Pipeline::Run(count, kActorsAtOnce, create, OnNetwork()).status();
}

absl::Status Watch(const Arguments& a, const char* phase) {
  return RunPhase(a, phase, [&] {
    absl::SleepFor(a.window);
    return absl::OkStatus();
  });
}

// Prints how stale the observers' views are over a window.
absl::Status WatchViews(const Arguments& a, Cluster& cluster) {
  GCS_RETURN_IF_ERROR(OnNetworkThread([&] { cluster.delays = {}; }));
  GCS_RETURN_IF_ERROR(Watch(a, "steady"));
  return OnNetworkThread([&] {
    for (SimulatedRaylet* raylet : cluster.raylets) raylet->CountMissedChanges();
    const auto& [count, sum, longest] = cluster.delays;
    Print({{"mean_delay_s", absl::ToDoubleSeconds(sum / std::max<uint64_t>(count, 1))},
           {"longest_delay_s", absl::ToDoubleSeconds(longest)}});
  });
}

// A group for each node, one that spans all, and actors on each.
absl::StatusOr<Cluster*> StartBusyCluster(const Arguments& a, Link& driver) {
  Cluster* cluster = nullptr;
  GCS_RETURN_IF_ERROR(RunPhase(a, "start", [&] {
    GCS_RETURN_IF_ERROR(RunPhase(a, "join", [&] {
      GCS_ASSIGN_OR_RETURN(cluster, StartCluster(a, driver));
      return absl::OkStatus();
    }));
    GCS_RETURN_IF_ERROR(RunPhase(a, "groups", [&] {
      GCS_RETURN_IF_ERROR(ForEach(a.count, [&](Pipeline::Done done) {
        PlaceGroup(driver, NewGroup(done.number, wire::PACK, 1, 1), done);
      }));
      return PlaceGroup(driver, NewGroup(a.count, wire::STRICT_SPREAD, a.count, 1));
    }));
    return RunPhase(a, "actors",
                    [&] { return CreateActors(*cluster, driver, kActorsOnANode * a.count); });
  }));
  // For the views that the start has left on their way.
  absl::SleepFor(a.window / 2);
  return cluster;
}

absl::Status RunCluster(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const driver, ConnectToRay(a));
  GCS_ASSIGN_OR_RETURN(Cluster* const cluster, StartBusyCluster(a, *driver));
  return WatchViews(a, *cluster);
}

void CacheViews(Cluster& cluster) {
  constexpr int kViewsInABatch = 64;
  wire::syncer::RaySyncMessageBatch batch;
  for (const SimulatedRaylet* raylet : cluster.raylets) {
    *batch.add_messages() = raylet->last_view();
    if (batch.messages_size() == kViewsInABatch || raylet == cluster.raylets.back())
      cluster.cached_views.push_back(ToBuffer(std::exchange(batch, {})));
  }
}

absl::Status ExpectAllAlive(Link& driver, uint64_t nodes, uint64_t actors) {
  wire::GetAllNodeInfoRequest live_nodes;
  live_nodes.set_state_filter(wire::GcsNodeInfo::ALIVE);
  GCS_ASSIGN_OR_RETURN(const auto some, Ask<wire::GetAllNodeInfoReply>(driver, live_nodes));
  wire::GetAllActorInfoRequest live_actors;
  live_actors.mutable_filters()->set_state(wire::ActorTableData::ALIVE);
  GCS_ASSIGN_OR_RETURN(const auto more, Ask<wire::GetAllActorInfoReply>(driver, live_actors));
  return Expect(std::cmp_equal(some.node_info_list_size(), nodes) &&
                std::cmp_equal(more.actor_table_data_size(), actors));
}

// The leader of the busy cluster is killed. It prints its times only if nothing is lost.
absl::Status TakeOver(const Arguments& a) {
  if (a.leader_pid <= 0) return Invalid("name the leader");
  GCS_ASSIGN_OR_RETURN(Link* const driver, ConnectToRay(a));
  GCS_ASSIGN_OR_RETURN(Cluster* const cluster, StartBusyCluster(a, *driver));
  GCS_RETURN_IF_ERROR(OnNetworkThread([&] { CacheViews(*cluster); }));
  const uint64_t actors = kActorsOnANode * a.count;
  const Meter meter(a);
  kill(static_cast<pid_t>(a.leader_pid), SIGKILL);
  GCS_RETURN_IF_ERROR(CreateActors(*cluster, *driver, 1, actors));
  const double until_actor = meter.seconds();
  GCS_RETURN_IF_ERROR(AwaitCount(cluster->reconnected, a.count));
  const double until_views = meter.seconds();
  // Longer than a raylet's probes take to fail.
  absl::SleepFor(absl::Seconds(20));
  GCS_RETURN_IF_ERROR(ExpectAllAlive(*driver, a.count, actors + 1));
  Print({{"new_actor_s", until_actor}, {"cached_views_s", until_views}});
  return absl::OkStatus();
}

// A group that fits comes behind `records` that do not, of a hundred shapes.
absl::Status PassQueue(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const driver, ConnectToRay(a));
  GCS_RETURN_IF_ERROR(StartCluster(a, *driver).status());
  return RunPhase(a, "all", [&] {
    GCS_RETURN_IF_ERROR(ForEach(a.records, [&](Pipeline::Done done) {
      const double cpus = SimulatedRaylet::kCpus + 1 + static_cast<double>(done.number % 100);
      driver->Call<wire::CreatePlacementGroupReply>(NewGroup(done.number, wire::PACK, 1, cpus),
                                                    done);
    }));
    return RunPhase(a, "place",
                    [&] { return PlaceGroup(*driver, NewGroup(a.records, wire::PACK, 1, 1)); });
  });
}

template <typename Request>
absl::Status Query(const Arguments& a, const char* phase, Link& driver) {
  return RunPhase(a, phase, [&] { return Ask<Unparsed>(driver, Request()).status(); });
}

// A group of `records` bundles needs every CPU, and waits for one of them. Then it is placed, the
// cluster's resources are asked for, and it is removed.
absl::Status RunLargeGroup(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const driver, ConnectToRay(a));
  GCS_ASSIGN_OR_RETURN(const Cluster* const cluster, StartCluster(a, *driver));
  GCS_RETURN_IF_ERROR(PlaceGroup(*driver, NewGroup(0, wire::PACK, 1, 1)));
  const double cpus =
      SimulatedRaylet::kCpus * static_cast<double>(a.count) / static_cast<double>(a.records);
  GCS_RETURN_IF_ERROR(
      Ask<wire::CreatePlacementGroupReply>(*driver, NewGroup(1, wire::SPREAD, a.records, cpus))
          .status());
  GCS_RETURN_IF_ERROR(Watch(a, "wait"));
  GCS_RETURN_IF_ERROR(RunPhase(a, "place", [&] {
    GCS_RETURN_IF_ERROR(Ask<wire::RemovePlacementGroupReply>(*driver, EndOfGroup(0)).status());
    return Ask<wire::WaitPlacementGroupUntilReadyReply>(*driver, WaitForGroup(1)).status();
  }));
  absl::SleepFor(a.window);
  GCS_RETURN_IF_ERROR(RunPhase(a, "queries", [&] {
    GCS_RETURN_IF_ERROR(Query<wire::GetAllAvailableResourcesRequest>(a, "available", *driver));
    GCS_RETURN_IF_ERROR(Query<wire::GetAllTotalResourcesRequest>(a, "total", *driver));
    GCS_RETURN_IF_ERROR(Query<wire::GetAllResourceUsageRequest>(a, "usage", *driver));
    return Query<wire::GetDrainingNodesRequest>(a, "draining", *driver);
  }));
  return RunPhase(a, "remove", [&] {
    GCS_RETURN_IF_ERROR(Ask<wire::RemovePlacementGroupReply>(*driver, EndOfGroup(1)).status());
    return AwaitCount(cluster->bundles, 0);
  });
}

// The owner of `records` actors dies. It is over when all their workers have ended.
absl::Status KillOwner(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const driver, ConnectToRay(a));
  GCS_ASSIGN_OR_RETURN(const Cluster* const cluster, StartCluster(a, *driver));
  GCS_RETURN_IF_ERROR(CreateActors(*cluster, *driver, a.records));
  return RunPhase(a, "death", [&] {
    const auto death = EndOfWorker(DriverOf(*cluster), wire::SYSTEM_ERROR);
    GCS_RETURN_IF_ERROR(Ask<wire::ReportWorkerFailureReply>(*driver, death).status());
    return AwaitCount(cluster->workers, 0);
  });
}

// Lists `records` removed groups, all and then a hundred of them.
absl::Status ListRemovedGroups(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const driver, ConnectToRay(a));
  GCS_RETURN_IF_ERROR(StartCluster(a, *driver).status());
  GCS_RETURN_IF_ERROR(ForEach(a.records, [&](Pipeline::Done done) {
    driver->Call<wire::CreatePlacementGroupReply>(
        NewGroup(done.number, wire::PACK, 2, SimulatedRaylet::kCpus + 1),
        [driver, done](const auto& reply) {
          if (!reply.ok()) return done(reply);
          driver->Call<wire::RemovePlacementGroupReply>(EndOfGroup(done.number), done);
        });
  }));
  for (const auto& [phase, limit] : {std::pair("all", a.records), {"few", 100}}) {
    wire::GetAllPlacementGroupRequest request;
    request.set_limit(static_cast<int64_t>(limit));
    GCS_RETURN_IF_ERROR(RunPhase(a, phase, [&] {
      GCS_ASSIGN_OR_RETURN(const auto reply,
                           Ask<wire::GetAllPlacementGroupReply>(*driver, request));
      return Expect(reply.placement_group_table_data_size() == request.limit());
    }));
  }
  return absl::OkStatus();
}

}  // namespace

void AddClusterWorkloads(Workloads& workloads) {
  workloads.insert({{"ray-cluster", RunCluster},
                    {"ray-takeover", TakeOver},
                    {"ray-queue", PassQueue},
                    {"ray-large-group", RunLargeGroup},
                    {"ray-owner-dies", KillOwner},
                    {"ray-removed-groups", ListRemovedGroups}});
}

}  // namespace gcs::bench
