#include "server/app/core.h"

#include "base/log.h"
#include "server/checkpoints/restoration.h"
#include "server/entities/actors/actors.h"
#include "server/entities/actors/checkpoints.h"
#include "server/entities/admin/admin.h"
#include "server/entities/admin/id_search.h"
#include "server/entities/groups/groups.h"
#include "server/entities/jobs/jobs.h"
#include "server/entities/kv/keys.h"
#include "server/entities/messages/messages.h"
#include "server/entities/nodes/nodes.h"
#include "server/entities/nodes/resources.h"
#include "server/entities/objects/objects.h"
#include "server/entities/tasks/events.h"
#include "server/entities/tasks/leases.h"
#include "server/entities/tasks/tasks.h"
#include "server/entities/workers/workers.h"
#include "server/maintenance/janitor.h"
#include "server/scheduler/scheduler.h"
#include "server/schema/actors.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/counters.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/node_commands.h"
#include "server/schema/nodes.h"
#include "server/schema/objects.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"
#include "server/state/snapshot.h"

namespace gcs::control {
namespace {

constexpr size_t kClusterIdBytes = 28;
// Added to every term after a restart, for clients to find the server again.
constexpr absl::Duration kReconnectGrace = absl::Seconds(2);
// In its place on a shared store, where clients may first have to give up on a server that hangs.
constexpr absl::Duration kSearchGrace = absl::Seconds(10);
// Without its lease for this long, a server starts to send its clients away.
constexpr absl::Duration kLongLapse = absl::Seconds(1);
// Between ticks while there is neither a deadline nor a lease on the store to look after.
constexpr absl::Duration kIdleTick = absl::Milliseconds(500);
// Storage stands still when a commit takes longer than this.
constexpr absl::Duration kStall = absl::Milliseconds(250);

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
  GCS_RETURN_IF_ERROR(Within(location, core->Start()));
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
        scheduler_->Start(ousted_);
      }) {
  for (const auto add : {AddKeyRules, AddNodeRules, AddResourceRules, AddJobRules, AddWorkerRules,
                         AddActorRules, AddActorCheckpointRules, AddGroupRules, AddNodeCommandRules,
                         AddTaskRules, AddTaskLeaseRules, AddTaskEventRules, AddObjectRules,
                         AddMessageRules, AddAdminRules, AddIdSearchRules}) {
    add(rules_);
  }
  for (const auto track :
       {TrackNodeDeadlines, TrackNodeResources, TrackLeaseDeadlines, TrackKeyDeadlines}) {
    track(world_);
  }
}

Core::~Core() = default;

absl::Status Core::Start() {
  GCS_RETURN_IF_ERROR(world_.committer.Recover());
  JoinCluster();
  tick_.FireWithin(Deadlines::kTick);
  world_.deadlines.OnFirst([this] { tick_.FireWithin(Deadlines::kTick); });
  const bool is_alone = world_.committer.backend().Start(*this);
  grace_ = is_alone ? kReconnectGrace : kSearchGrace;
  return is_alone ? TakeOver(/*ousted=*/false) : absl::OkStatus();
}

void Core::JoinCluster() {
  const state::Row& row = world_.Find(kCluster, kClusterKey);
  if (!row) return;
  const stored::Cluster cluster = kCluster.Decode(row);
  world_.cluster_id = cluster.id();
  world_.hub.emplace(world_.durable, cluster.history_id(), world_.options.change_log_bytes);
}

absl::Status Core::TakeOver(bool ousted) {
  world_.leader.clear();
  ousted_ = ousted;
  if (world_.durable.durable() != 0 && world_.committer.backend().MayGoBack()) {
    // Revisions after the recovered one may have been issued, as tokens and cursors, and then lost.
    world_.durable.SkipTo(absl::ToUnixMicros(world_.loop.Now()));
  }
  if (!world_.hub) return FillStore();
  Govern();
  return absl::OkStatus();
}

absl::Status Core::FillStore() {
  world_.cluster_id = world_.random.Bytes(kClusterIdBytes);
  bool is_filled = false;
  if (Restoration::IsUnfinished(world_)) {
    if (!events_.restore) {
      return FailedPrecondition(
          "a restore into it was interrupted; start it again with --restore-from");
    }
  } else {
    if (events_.fill) {
      GCS_ASSIGN_OR_RETURN(is_filled, events_.fill(world_));
    }
    if (!is_filled && world_.durable.durable() != 0) {
      return DataLoss("the store is at revision ", world_.durable.durable(),
                      " but its records are missing");
    }
  }
  if (is_filled || !events_.restore) {
    FoundCluster();
  } else {
    events_.restore(world_, [this](const absl::Status& status) {
      status.ok() ? FoundCluster() : Fail(status);
    });
  }
  return absl::OkStatus();
}

void Core::FoundCluster() {
  stored::Cluster cluster;
  cluster.set_id(world_.cluster_id);
  cluster.set_history_id(world_.random.Next());
  world_.hub.emplace(world_.durable, cluster.history_id(), world_.options.change_log_bytes);
  {
    state::Transaction txn(world_.durable);
    txn.Put(kCluster, kClusterKey, cluster);
    txn.Erase(kCluster, kRestoringKey);
    txn.Commit();
  }
  Govern();
}

void Core::Govern() {
  world_.leads = true;
  lease_held_at_ = world_.loop.Monotonic();
  receipts_.Recover();
  world_.deadlines.ExtendAll(grace_);
  world_.WhenStored([this] { ready_.FireSoon(); });
}

void Core::Fail(const absl::Status& status) {
  if (status.ok() || std::exchange(has_failed_, true)) return;
  world_.committer.backend().Resign();
  events_.failed(Within(world_.committer.backend().location(), status));
}

void Core::Follow(const storage::Batch& batch) {
  if (has_failed_) return;
  Fail(world_.committer.Follow(batch, /*is_filling=*/!world_.hub));
  if (!world_.hub) JoinCluster();
}

void Core::OnLeaderSeen(const std::string& address) {
  if (std::exchange(world_.leader, address) != address) {
    Log(Severity::kInfo, "standing by at revision ", world_.durable.durable(),
        " for the leader at ", address);
  }
  if (events_.leader_seen) events_.leader_seen(address);
}

void Core::Lead(bool ousted) {
  if (!has_failed_) Fail(TakeOver(ousted));
}

Core::Pages Core::Snapshot() {
  return [snapshot = state::Snapshot::OfDurable(world_.durable)]() mutable {
    return snapshot.NextPage();
  };
}

void Core::OnRepaired() {
  if (events_.repaired) events_.repaired();
}

void Core::Tick() {
  const storage::Health health = world_.committer.backend().health();
  if (health.failed) return Fail(health.problem);
  ReportHealth(health);
  const bool holds_lease = world_.HoldsLease();
  const absl::Duration now = world_.loop.Monotonic();
  if (holds_lease && now - std::exchange(lease_held_at_, now) > kLongLapse) {
    world_.deadlines.SpareAll(grace_);
  }
  may_be_replaced_ = world_.leads && now - lease_held_at_ > kLongLapse &&
                     !world_.committer.backend().standbys().empty();
  world_.deadlines.Tick(
      holds_lease && health.problem.ok() && world_.committer.waiting_for() < kStall,
      world_.durable.durable());
  world_.SendHeldCommands();
  janitor_->Wake();
  const bool is_idle = world_.deadlines.empty() && !world_.committer.backend().MayGoBack();
  tick_.FireWithin(is_idle ? kIdleTick : Deadlines::kTick);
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
