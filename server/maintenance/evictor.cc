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

constexpr Retention kSlack{4096, 16 * kMiB};

uint64_t Weight(const state::TableSpec& table, const state::Row& row) {
  return row.bytes() + (&table == &kActors ? kActors.Decode(row).checkpoint_bytes() : 0);
}

}  // namespace

Evictor::Evictor(Tables& tables, const Options& options, Stats& stats,
                 std::function<void()> on_excess)
    : stats_(stats),
      buckets_{{&kNodes, options.dead_nodes},
               {&kJobs, options.finished_jobs, /*soft=*/false, kUnneeded},
               {&kWorkers, options.dead_workers},
               {&kActors, options.dead_actors},
               {&kGroups, options.removed_groups},
               {&kTasks, options.finished_tasks},
               {&kTaskEvents, options.task_events, /*soft=*/true}} {
  for (RetentionBucket& bucket : buckets_) {
    state::Database& database = bucket.soft ? tables.soft : tables.durable;
    database.ObserveApplied(*bucket.table, [&bucket, on_excess](const state::Change& change) {
      if (bucket.Holds(change.before)) {
        --bucket.rows;
        bucket.bytes -= Weight(*bucket.table, change.before);
      }
      if (bucket.Holds(change.after)) {
        ++bucket.rows;
        bucket.bytes += Weight(*bucket.table, change.after);
        if (bucket.Exceeds()) on_excess();
      }
    });
  }
}

bool Evictor::HasWork(bool soft) const {
  return std::ranges::any_of(buckets_, [&](const RetentionBucket& bucket) {
    return bucket.soft == soft && bucket.Exceeds();
  });
}

bool Evictor::IsFarBehind(bool soft) const {
  return std::ranges::any_of(buckets_, [&](const RetentionBucket& bucket) {
    return bucket.soft == soft &&
           bucket.Exceeds(std::min(bucket.rows, kSlack.rows), std::min(bucket.bytes, kSlack.bytes));
  });
}

void Evictor::Step(Context& context, bool soft) {
  state::Transaction& txn = soft ? context.soft : context.txn;
  for (const RetentionBucket& bucket : buckets_) {
    if (bucket.soft != soft) continue;
    const state::Selector ended{.table = bucket.table,
                                .index_keys = {state::IndexPrefix(bucket.order)}};
    std::string position;
    for (uint64_t rows = 0, bytes = 0; bucket.Exceeds(rows, bytes) && !txn.full(); ++rows) {
      const state::Row oldest = txn.Peek(*bucket.table).Next(ended, position);
      bytes += Weight(*bucket.table, oldest);
      if (bucket.table == &kActors) EraseCheckpoints(context, oldest.key());
      txn.Erase(*bucket.table, oldest.key());
      ++stats_.rows_evicted[bucket.table->id];
    }
  }
}

}  // namespace gcs::control
