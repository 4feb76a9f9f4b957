#include "server/maintenance/evictor.h"

#include <algorithm>

#include "server/entities/actors/checkpoints.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

uint64_t Weight(const state::TableSpec& table, const state::Row& row) {
  return row.bytes() + (&table == &kActors ? kActors.Decode(row).checkpoint_bytes() : 0);
}

}  // namespace

Evictor::Evictor(World& world, std::function<void()> on_excess)
    : shelves_{{&kNodes, world.options.dead_nodes},
               {&kJobs, world.options.finished_jobs, /*soft=*/false, kUnneeded},
               {&kWorkers, world.options.dead_workers},
               {&kActors, world.options.dead_actors},
               {&kGroups, world.options.removed_groups},
               {&kTasks, world.options.finished_tasks},
               {&kTaskEvents, world.options.task_events, /*soft=*/true}} {
  for (Shelf& shelf : shelves_) {
    state::Database& database = shelf.soft ? world.soft : world.durable;
    database.ObserveApplied(*shelf.table, [&shelf, on_excess](const state::Change& change) {
      if (shelf.Holds(change.before)) {
        --shelf.rows;
        shelf.bytes -= Weight(*shelf.table, change.before);
      }
      if (shelf.Holds(change.after)) {
        ++shelf.rows;
        shelf.bytes += Weight(*shelf.table, change.after);
        if (shelf.Exceeds()) on_excess();
      }
    });
  }
}

bool Evictor::HasWork(bool soft) const {
  return std::ranges::any_of(
      shelves_, [&](const Shelf& shelf) { return shelf.soft == soft && shelf.Exceeds(); });
}

void Evictor::Step(Context& context, bool soft) {
  state::Transaction& txn = soft ? context.soft : context.txn;
  for (const Shelf& shelf : shelves_) {
    if (shelf.soft != soft) continue;
    const state::Selector ended{.table = shelf.table, .terms = {state::TermPrefix(shelf.order)}};
    std::string position;
    for (uint64_t rows = 0, bytes = 0; shelf.Exceeds(rows, bytes) && !txn.full(); ++rows) {
      const state::Row oldest = txn.Peek(*shelf.table).Next(ended, position);
      bytes += Weight(*shelf.table, oldest);
      if (shelf.table == &kActors) EraseCheckpoints(context, oldest.key());
      txn.Erase(*shelf.table, oldest.key());
      ++context.world.rows_evicted[shelf.table->id];
    }
  }
}

}  // namespace gcs::control
