#include "server/maintenance/janitor.h"

#include "base/async/loop_monitor.h"
#include "server/entities/kv/keys.h"
#include "server/entities/kv/sessions.h"
#include "server/entities/nodes/nodes.h"
#include "server/entities/tasks/leases.h"
#include "server/schema/bookkeeping.h"

namespace gcs::control {
namespace {

// A turn has to end and drop more rows than one round of commits can bring.
constexpr int kStepsPerTurn = 32;

}  // namespace

Janitor::Janitor(const Environment& env, Tables& tables, Deadlines& deadlines, Stats& stats,
                 Receipts& receipts)
    : env_(env),
      deadlines_(deadlines),
      receipts_(receipts),
      turn_(env.loop, [this] { TakeTurn(); }),
      cascades_(env.durable, env.runner),
      evictor_(tables, env.options, stats, [this] { Wake(); }) {
  tables.durable.ObserveApplied(kCleanups, [this](const state::Change& change) {
    if (change.after) Wake();
  });
}

void Janitor::TakeTurn() {
  if (!env_.role.leads) return;
  const LoopMonitor::Task task("expiry and clean-up");
  const auto evict = [&](bool soft) {
    TimeSlice slice(env_.loop);
    for (int step = 0; step < kStepsPerTurn && evictor_.HasWork(soft) &&
                       (slice.TakeStep() || evictor_.IsFarBehind(soft));
         ++step) {
      env_.runner.Apply([&](Context& context) { evictor_.Step(context, soft); });
    }
  };
  evict(/*soft=*/true);
  if (evictor_.HasWork(/*soft=*/true)) Wake();
  if (resume_at_ > env_.durable.durable() || !HasDurableWork()) return;

  const Revision before = env_.durable.applied();
  for (int step = 0; step < kStepsPerTurn && deadlines_.AnyDue(); ++step) {
    env_.runner.Apply([&](Context& context) { ExpireDue(context); });
  }
  TimeSlice slice(env_.loop);
  env_.runner.Apply([&](Context& context) { cascades_.Step(context, slice); });
  evict(/*soft=*/false);
  if (env_.durable.applied() == before) {
    Wake();
    return;
  }
  resume_at_ = env_.durable.durable() + 1;
  env_.runner.AfterNextCommit([this] { Wake(); });
}

bool Janitor::HasDurableWork() {
  return deadlines_.AnyDue() || cascades_.HasWork() || evictor_.HasWork(/*soft=*/false);
}

void Janitor::ExpireDue(Context& context) {
  while (!context.txn.full() && deadlines_.AnyDue()) {
    const auto [table_id, key] = deadlines_.TakeDue();
    if (table_id == kNodesTable) OnNodeSilent(context, key);
    if (table_id == kTaskLeasesTable) ExpireLease(context, key);
    if (table_id == kKeysTable) EraseKey(context, key);
    if (table_id == kKeySessionsTable) EndKeySession(context, key);
    if (table_id == kReceiptsTable) receipts_.Expire(context, key);
  }
}

}  // namespace gcs::control
