#include "server/control/core.h"

#include "base/log.h"
#include "server/control/actor_checkpoints.h"
#include "server/control/actor_life.h"
#include "server/control/actor_specs.h"
#include "server/control/actors.h"
#include "server/control/admin.h"
#include "server/control/cleanups.h"
#include "server/control/counters.h"
#include "server/control/groups.h"
#include "server/control/janitor.h"
#include "server/control/jobs.h"
#include "server/control/keys.h"
#include "server/control/large_values.h"
#include "server/control/messages.h"
#include "server/control/nodes.h"
#include "server/control/objects.h"
#include "server/control/resources.h"
#include "server/control/scheduler.h"
#include "server/control/settings.h"
#include "server/control/task_events.h"
#include "server/control/task_leases.h"
#include "server/control/tasks.h"
#include "server/control/workers.h"

namespace gcs::control {
namespace {

constexpr size_t kClusterIdBytes = 28;
// Added to every term after a restart, for clients to find the server again.
constexpr absl::Duration kReconnectGrace = absl::Seconds(2);
// Storage stands still when a commit takes longer than this.
constexpr absl::Duration kStall = absl::Milliseconds(250);

// One row.
constexpr state::Table<stored::Cluster> kCluster{kClusterTable, "cluster", kNotWatchable};
constexpr char kClusterKey[] = "cluster";

// Observers are shown the recovered rows in this order, so the nodes come before what is on them.
constexpr const state::TableSpec* kDurableTables[] = {
    &kNodes,   &kJobs,   &kWorkers,     &kActors,     &kActorCheckpoints, &kTasks,    &kTaskLeases,
    &kObjects, &kKeys,   &kLargeValues, &kChunks,     &kCleanups,         &kReceipts, &kCounters,
    &kCluster, &kGroups, &kActorSpecs,  &kOpenLeases, &kSettings};
constexpr const state::TableSpec* kSoftTables[] = {&kResources, &kTaskEvents, &kNodeCommands};

}  // namespace

absl::StatusOr<std::unique_ptr<Core>> Core::Recover(EventLoop& loop, Random& random,
                                                    std::unique_ptr<storage::Backend> backend,
                                                    const Options& options, Events events) {
  const std::string location = backend->location();
  std::unique_ptr<Core> core(
      new Core(loop, random, std::move(backend), options, std::move(events)));
  GCS_RETURN_IF_ERROR(Within(location, core->Start(random)));
  return core;
}

Core::Core(EventLoop& loop, Random& random, std::unique_ptr<storage::Backend> backend,
           const Options& options, Events events)
    : world_(loop, random, options, std::move(backend), kDurableTables, kSoftTables),
      receipts_(world_),
      janitor_(std::make_unique<Janitor>(world_, receipts_)),
      scheduler_(std::make_unique<Scheduler>(world_)),
      events_(std::move(events)),
      tick_(loop, [this] { Tick(); }),
      ready_(loop, [this] {
        events_.ready();
        scheduler_->Start();
      }) {
  for (const auto add :
       {AddKeyRules, AddNodeRules, AddResourceRules, AddJobRules, AddWorkerRules, AddActorRules,
        AddActorCheckpointRules, AddGroupRules, AddNodeCommandRules, AddTaskRules,
        AddTaskLeaseRules, AddTaskEventRules, AddObjectRules, AddMessageRules, AddAdminRules}) {
    add(rules_);
  }
  for (const auto track :
       {TrackNodeDeadlines, TrackNodeResources, TrackLeaseDeadlines, TrackKeyDeadlines}) {
    track(world_);
  }
}

Core::~Core() = default;

absl::Status Core::Start(Random& random) {
  GCS_RETURN_IF_ERROR(world_.committer.Recover());
  receipts_.Recover();
  world_.deadlines.ExtendAll(kReconnectGrace);

  if (world_.durable.durable() != 0 && world_.committer.backend().MayGoBack()) {
    // Revisions after the recovered one may have been issued, as tokens and cursors, and then lost.
    world_.durable.SkipTo(absl::ToUnixMicros(world_.loop.Now()));
  }

  const state::Row row = world_.Find(kCluster, kClusterKey);
  stored::Cluster cluster = row ? kCluster.Decode(row) : stored::Cluster();
  if (!row) {
    cluster.set_id(random.Bytes(kClusterIdBytes));
    cluster.set_history_id(random.Next());
  }
  world_.cluster_id = cluster.id();
  world_.hub.emplace(world_.durable, cluster.history_id(), world_.options.change_log_bytes);
  if (!row) {
    bool is_filled = false;
    if (events_.fill) {
      GCS_ASSIGN_OR_RETURN(is_filled, events_.fill(world_));
    }
    if (!is_filled && world_.durable.durable() != 0) {
      return DataLoss("the store is at revision ", world_.durable.durable(),
                      " but its records are missing");
    }
    cluster.set_id(world_.cluster_id);
    state::Transaction txn(world_.durable);
    txn.Put(kCluster, kClusterKey, cluster);
    txn.Commit();
  }
  world_.WhenStored([this] { ready_.FireSoon(); });
  tick_.FireWithin(Deadlines::kTick);
  return absl::OkStatus();
}

void Core::Tick() {
  const storage::Backend& backend = world_.committer.backend();
  const storage::Health health = backend.health();
  if (health.failed) {
    events_.failed(Within(backend.location(), health.problem));
    return;
  }
  ReportHealth(health);
  world_.deadlines.Tick(
      health.problem.ok() && backend.HoldsLease() && world_.committer.waiting_for() < kStall,
      world_.durable.durable());
  janitor_->Wake();
  tick_.FireWithin(Deadlines::kTick);
}

void Core::ReportHealth(const storage::Health& health) {
  if (health.problem == std::exchange(storage_problem_, health.problem)) return;
  if (health.problem.ok()) {
    Log(Severity::kInfo, "the storage is back");
  } else {
    Log(Severity::kError, "waiting for the storage: ", health.problem.message());
  }
}

}  // namespace gcs::control
