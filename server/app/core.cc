#include "server/app/core.h"

#include "base/log.h"
#include "server/app/reactions.h"
#include "server/checkpoints/restoration.h"
#include "server/entities/actors/actors.h"
#include "server/entities/actors/checkpoints.h"
#include "server/entities/admin/admin.h"
#include "server/entities/admin/id_search.h"
#include "server/entities/groups/groups.h"
#include "server/entities/jobs/jobs.h"
#include "server/entities/kv/keys.h"
#include "server/entities/kv/listings.h"
#include "server/entities/kv/sessions.h"
#include "server/entities/messages/messages.h"
#include "server/entities/nodes/nodes.h"
#include "server/entities/nodes/resources.h"
#include "server/entities/objects/objects.h"
#include "server/entities/tasks/events.h"
#include "server/entities/tasks/leases.h"
#include "server/entities/tasks/queues.h"
#include "server/entities/tasks/tasks.h"
#include "server/entities/workers/workers.h"
#include "server/maintenance/janitor.h"
#include "server/native/history.h"
#include "server/ray/convert/tasks.h"
#include "server/ray/front.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/wait_reasons.h"
#include "server/schema/bookkeeping.h"
#include "server/state/snapshot.h"

namespace gcs {
namespace {

constexpr size_t kClusterIdBytes = 28;
// Added to every term after a restart, for clients to find the server again.
constexpr absl::Duration kReconnectGrace = absl::Seconds(2);
// The grace on a shared store, where clients may first have to give up on a server that hangs.
constexpr absl::Duration kSearchGrace = absl::Seconds(10);
// Without its lease for this long, a server starts to send its clients away.
constexpr absl::Duration kLongLapse = absl::Seconds(1);
// Between ticks while there is neither a deadline nor a lease on the store to look after.
constexpr absl::Duration kIdleTick = absl::Milliseconds(500);

}  // namespace

absl::StatusOr<std::unique_ptr<Core>> Core::Load(EventLoop& loop, Random& random,
                                                 Background background,
                                                 std::unique_ptr<storage::Backend> backend,
                                                 const control::Options& options, Events events) {
  std::unique_ptr<Core> core(
      new Core(loop, random, background, std::move(backend), options, std::move(events)));
  GCS_RETURN_IF_ERROR(Within(core->role_.backend().location(), core->committer_.Recover()));
  core->JoinCluster();
  return core;
}

Core::Core(EventLoop& loop, Random& random, Background background,
           std::unique_ptr<storage::Backend> backend, const control::Options& options,
           Events events)
    : options_(options),
      background_(background),
      events_(std::move(events)),
      stats_{loop.Now()},
      tables_(random, options),
      committer_(loop, tables_.durable, std::move(backend)),
      deadlines_(loop),
      runner_(loop, background.listings, tables_, deadlines_, role_, options_),
      env_{loop, random, options_, tables_.durable, role_, runner_},
      messages_(random),
      janitor_(std::make_unique<control::Janitor>(env_, tables_, deadlines_, stats_, receipts_)),
      scheduler_(std::make_unique<control::Scheduler>(env_, tables_.soft, ray::DemandOf)),
      waiting_claims_(std::make_unique<control::WaitingClaims>(loop, tables_.durable)),
      scheduler_reactions_(WireScheduler(record_events_, tables_.soft, *scheduler_)),
      tick_(loop, [this] { Tick(); }),
      ready_(loop, [this] {
        events_.ready();
        // Even a leader that has resigned may have commands on their way.
        scheduler_->Start(/*expects_late_commands=*/!is_alone_);
      }) {
  AddRules();
  dispatcher_.emplace(env_, tables_, rules_, receipts_, stats_, background.messages);
  control::TrackNodeDeadlines(tables_.durable, deadlines_);
  control::TrackLeaseDeadlines(tables_.durable, deadlines_);
  control::TrackKeyDeadlines(tables_.durable, deadlines_);
  control::TrackKeySessionDeadlines(tables_.durable, deadlines_);
}

void Core::AddRules() {
  control::AddKeyRules(rules_);
  control::AddKeyListingRules(rules_, tables_.usage);
  control::AddKeySessionRules(rules_);
  control::AddNodeRules(rules_);
  control::AddResourceRules(rules_);
  control::AddJobRules(rules_);
  control::AddWorkerRules(rules_);
  control::AddActorRules(rules_);
  control::AddActorCheckpointRules(rules_);
  control::AddGroupRules(rules_);
  control::AddNodeCommandRules(rules_, scheduler_->commands);
  control::AddWaitReasonRules(rules_, *scheduler_);
  control::AddTaskRules(rules_);
  control::AddTaskQueueRules(rules_, *waiting_claims_);
  control::AddTaskLeaseRules(rules_);
  control::AddTaskEventRules(rules_, stats_);
  control::AddObjectRules(rules_);
  control::AddMessageRules(rules_, messages_);
  control::AddAdminRules(rules_, admin_);
  control::AddIdSearchRules(rules_);
  rpc::AddHistoryRules(rules_);
}

Core::~Core() = default;

absl::Status Core::Start() {
  tick_.FireWithin(control::Deadlines::kTick);
  deadlines_.OnFirst([this] { tick_.FireWithin(control::Deadlines::kTick); });
  is_alone_ = committer_.backend().Start(*this);
  grace_ = is_alone_ ? kReconnectGrace : kSearchGrace;
  return is_alone_ ? Within(role_.backend().location(), TakeOver()) : absl::OkStatus();
}

absl::StatusOr<ray::Front*> Core::AddRay(ray::PeerTransport& transport,
                                         const ray::FrontOptions& options) {
  GCS_ASSIGN_OR_RETURN(ray::Settings settings, ray::ChooseSettings(tables_.durable, options));
  const ray::Front::Basis basis{env_,      tables_.cluster_id,   stats_,
                                messages_, background_.messages, background_.listings,
                                transport};
  ray_ = std::make_unique<ray::Front>(basis, std::move(settings), options);
  ray_reactions_ = WireRay(record_events_, tables_.durable, *ray_);
  scheduler_->sender.SetRuntime(v1::NODE_RUNTIME_RAY, ray_->runtime);
  admin_.describe_runtime = [this](v1::ServerStatus& status) { ray_->Describe(status); };
  return ray_.get();
}

void Core::Resign(Work done) {
  committer_.backend().Resign();
  ray_ ? ray_->Stop(std::move(done)) : done();
}

void Core::JoinCluster() {
  const state::Row& row = tables_.durable.Find(control::kCluster, control::kClusterKey);
  if (!row) return;
  const stored::Cluster cluster = control::kCluster.Decode(row);
  tables_.cluster_id = cluster.id();
  tables_.OpenHistory(cluster.history_id());
}

absl::Status Core::TakeOver() {
  role_.leader.clear();
  if (tables_.durable.durable() != 0 && committer_.backend().MayGoBack()) {
    // Revisions after the recovered one may have been issued, as tokens and cursors, and then lost.
    tables_.durable.SkipTo(absl::ToUnixMicros(env_.loop.Now()));
  }
  if (tables_.log() == nullptr) return FillStore();
  Govern();
  return absl::OkStatus();
}

absl::Status Core::FillStore() {
  tables_.cluster_id = env_.random.Bytes(kClusterIdBytes);
  bool is_filled = false;
  if (control::Restoration::IsUnfinished(tables_.durable)) {
    if (!events_.restore) {
      return FailedPrecondition(
          "a restore into it was interrupted; start it again with --restore-from");
    }
  } else {
    if (events_.fill) {
      GCS_ASSIGN_OR_RETURN(is_filled, events_.fill());
    }
    if (!is_filled && tables_.durable.durable() != 0) {
      return DataLoss("the store is at revision ", tables_.durable.durable(),
                      " but its records are missing");
    }
  }
  if (is_filled || !events_.restore) {
    FoundCluster();
  } else {
    events_.restore(
        [this](const absl::Status& status) { status.ok() ? FoundCluster() : Fail(status); });
  }
  return absl::OkStatus();
}

void Core::FoundCluster() {
  stored::Cluster cluster;
  cluster.set_id(tables_.cluster_id);
  cluster.set_history_id(env_.random.Next());
  tables_.OpenHistory(cluster.history_id());
  runner_.Apply([&](control::Context& context) {
    context.txn.Put(control::kCluster, control::kClusterKey, cluster);
    context.txn.Erase(control::kCluster, control::kRestoringKey);
  });
  Govern();
}

void Core::Govern() {
  role_.leads = true;
  lease_held_at_ = env_.loop.Monotonic();
  receipts_.Recover();
  deadlines_.ExtendAll(grace_);
  runner_.WhenStored([this] { ready_.FireSoon(); });
}

void Core::Fail(const absl::Status& status) {
  if (status.ok() || std::exchange(has_failed_, true)) return;
  committer_.backend().Resign();
  events_.failed(Within(committer_.backend().location(), status));
}

void Core::Follow(const storage::Batch& batch) {
  if (has_failed_) return;
  Fail(committer_.Follow(batch, /*is_filling=*/tables_.log() == nullptr));
  if (tables_.log() == nullptr) JoinCluster();
}

void Core::OnLeaderSeen(const std::string& address) {
  if (std::exchange(role_.leader, address) != address) {
    Log(Severity::kInfo, "standing by at revision ", tables_.durable.durable(),
        " for the leader at ", address);
  }
  if (events_.leader_seen) events_.leader_seen(address);
}

void Core::Lead() {
  if (!has_failed_) Fail(TakeOver());
}

Core::Pages Core::Snapshot() {
  return [snapshot = state::Snapshot::OfDurable(tables_.durable)]() mutable {
    return snapshot.NextPage();
  };
}

void Core::OnRepaired() {
  if (events_.repaired) events_.repaired();
}

void Core::Tick() {
  const storage::Health health = committer_.backend().health();
  if (health.failed) return Fail(health.problem);
  ReportHealth(health);
  const bool holds_lease = role_.HoldsLease();
  const absl::Duration now = env_.loop.Monotonic();
  if (holds_lease && now - std::exchange(lease_held_at_, now) > kLongLapse) {
    deadlines_.SpareAll(grace_);
  }
  role_.may_be_replaced =
      role_.leads && now - lease_held_at_ > kLongLapse && !committer_.backend().standbys().empty();
  deadlines_.Tick(!role_.IsStalled() && health.problem.ok(), tables_.durable.durable());
  scheduler_->sender.SendHeld();
  janitor_->Wake();
  const bool is_idle = deadlines_.empty() && !committer_.backend().MayGoBack();
  tick_.FireWithin(is_idle ? kIdleTick : control::Deadlines::kTick);
}

void Core::ReportHealth(const storage::Health& health) {
  if (health.problem == std::exchange(storage_problem_, health.problem)) return;
  if (health.problem.ok()) {
    Log(Severity::kInfo, "the storage is back");
  } else {
    Log(Severity::kError, "waiting for the storage: ", health.problem.message());
  }
}

}  // namespace gcs
