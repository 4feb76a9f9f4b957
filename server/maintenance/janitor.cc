#include "server/maintenance/janitor.h"

#include "server/entities/kv/keys.h"
#include "server/entities/nodes/nodes.h"
#include "server/entities/tasks/leases.h"
#include "server/schema/bookkeeping.h"

namespace gcs::control {
namespace {

// A turn has to end and drop more rows than one round of commits can bring.
constexpr int kStepsPerTurn = 32;

}  // namespace

Janitor::Janitor(World& world, Receipts& receipts)
    : world_(world),
      receipts_(receipts),
      turn_(world.loop, [this] { TakeTurn(); }),
      evictor_(world, [this] { Wake(); }) {
  world.durable.ObserveApplied(kCleanups, [this](const state::Change& change) {
    if (change.after) Wake();
  });
}

void Janitor::TakeTurn() {
  if (!world_.leads) return;
  const auto evict = [&](bool soft) {
    for (int step = 0; step < kStepsPerTurn && evictor_.HasWork(soft); ++step) {
      Commit([&](Context& context) { evictor_.Step(context, soft); });
    }
  };
  evict(/*soft=*/true);
  if (evictor_.HasWork(/*soft=*/true)) Wake();
  if (resume_at_ > world_.durable.durable() || !HasDurableWork()) return;

  const Revision before = world_.durable.applied();
  for (int step = 0; step < kStepsPerTurn && world_.deadlines.AnyDue(); ++step) {
    Commit([&](Context& context) { ExpireDue(context); });
  }
  Commit([&](Context& context) { cascades_.Step(context); });
  evict(/*soft=*/false);
  if (world_.durable.applied() == before) {
    Wake();
    return;
  }
  resume_at_ = world_.durable.durable() + 1;
  world_.durable.WhenDurable(resume_at_, [this] { Wake(); });
}

bool Janitor::HasDurableWork() {
  return world_.deadlines.AnyDue() || cascades_.HasWork(world_) || evictor_.HasWork(/*soft=*/false);
}

void Janitor::Commit(absl::FunctionRef<void(Context&)> step) {
  Context context(world_);
  step(context);
  context.Commit();
}

void Janitor::ExpireDue(Context& context) {
  while (!context.txn.full() && world_.deadlines.AnyDue()) {
    const auto [table_id, key] = world_.deadlines.TakeDue();
    if (table_id == kNodesTable) OnNodeSilent(context, key);
    if (table_id == kTaskLeasesTable) EndLease(context, key);
    if (table_id == kKeysTable) EraseKey(context, key);
    if (table_id == kReceiptsTable) receipts_.Expire(context, key);
  }
}

}  // namespace gcs::control
