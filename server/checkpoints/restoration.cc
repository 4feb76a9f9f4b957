#include "server/checkpoints/restoration.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/status.h"
#include "server/engine/cleanups.h"
#include "server/engine/receipts.h"
#include "server/entities/jobs/jobs.h"
#include "server/entities/kv/sessions.h"
#include "server/entities/nodes/nodes.h"
#include "server/entities/workers/workers.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"
#include "server/state/stored.h"

namespace gcs::control {
namespace {

constexpr int kTransactionsPerStep = 8;
constexpr char kCause[] = "the cluster was restored from a checkpoint";

template <typename Table>
std::optional<typename Table::Record> FirstIn(Context& context, const Table& table, int state) {
  const state::Row row =
      context.txn.First(state::Selector{&table}.Where(kByState, StateValue(state)));
  return row ? std::optional(table.Decode(row)) : std::nullopt;
}

state::Row FirstOpenSession(Context& context) {
  state::Row found;
  context.txn.Scan({&kKeySessions}, "", [&](const state::Row& row, absl::string_view /*position*/) {
    if (IsLive(row)) found = row;
    return !found;
  });
  return found;
}

// Jobs come first, since the death of a driver's node would cancel its job's tasks.
bool EndOne(Context& context) {
  if (auto job = FirstIn(context, kJobs, v1::JOB_STATE_RUNNING)) {
    FinishJob(context, *job, v1::JOB_END_REASON_RESTORED, kCause);
    context.txn.Erase(kCleanups, MarkerKey(Cleanup::kJob, job->id()));
    StartCleanup(context, Cleanup::kRestoredJob, job->id());
  } else if (auto node = FirstIn(context, kNodes, v1::NODE_STATE_ALIVE)) {
    EndNode(context, *node, v1::NodeDeath::REASON_UNEXPECTED, kCause);
  } else if (const state::Row session = FirstOpenSession(context)) {
    EndKeySession(context, session.key());
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool Restoration::IsUnfinished(const state::Database& durable) {
  return static_cast<bool>(durable.Find(kCluster, kRestoringKey));
}

Restoration::Restoration(const Environment& env, Tables& tables, Revision checkpoint_revision,
                         bool keeps_identity)
    : env_(env),
      checkpoint_revision_(checkpoint_revision),
      keeps_identity_(keeps_identity),
      cascades_(env.durable, env.runner) {
  // The old cluster has gone on issuing revisions after the checkpoint.
  const Revision by_clock = absl::ToUnixMicros(env.loop.Now());
  tables.durable.SkipTo(std::max({by_clock, checkpoint_revision + 1, env.durable.next_revision()}));
  env.runner.Apply([](Context& context) { context.txn.PutBytes(kCluster, kRestoringKey, ""); });
}

bool Restoration::ClearLeftovers() {
  int transactions = 0;
  for (auto table = env_.durable.tables().rbegin(); table != env_.durable.tables().rend();) {
    if (transactions == kTransactionsPerStep) return false;
    env_.runner.Apply([&](Context& context) {
      state::Transaction& txn = context.txn;
      while (*table != &kCluster && !txn.full()) {
        const state::Row row = txn.First({*table});
        if (!row) break;
        txn.Erase(**table, row.key());
      }
      if (txn.full()) {
        ++transactions;
      } else {
        ++table;
      }
    });
  }
  return true;
}

absl::Status Restoration::Add(const storage::Batch& page) {
  for (size_t next = 0; next < page.size();) {
    GCS_RETURN_IF_ERROR(env_.runner.ApplyIfOk([&](Context& context) {
      while (next < page.size() && !context.txn.full()) {
        GCS_ASSIGN_OR_RETURN(const state::Database::Stored stored, state::Decode(page[next++]));
        GCS_RETURN_IF_ERROR(Add(context.txn, stored));
      }
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

absl::Status Restoration::Add(state::Transaction& txn,
                              const state::Database::Stored& stored) const {
  if (stored.revision > checkpoint_revision_) {
    return DataLoss("row ", Quoted(stored.key), " is newer than the checkpoint");
  }
  const uint8_t table = stored.table_id;
  const bool is_of_old_cluster =
      table == kReceiptsTable || table == kOpenLeasesTable || table == kSettingsTable;
  if (table == kClusterTable || (is_of_old_cluster && !keeps_identity_)) return absl::OkStatus();
  if (table != kKeysTable || keeps_identity_) return txn.PutStored(stored);
  // A key's revisions serve as fencing tokens, and their holder may have been deposed since.
  v1::KeyValue entry;
  if (!entry.ParseFromArray(stored.value->data(), static_cast<int>(stored.value->size()))) {
    return DataLoss("key ", Quoted(stored.key), " is damaged");
  }
  entry.set_create_revision(txn.revision());
  txn.Put(kKeys, stored.key, entry);
  return absl::OkStatus();
}

bool Restoration::EndOldCluster() {
  if (keeps_identity_) return true;
  for (int i = 0; i < kTransactionsPerStep; ++i) {
    bool has_worked = false;
    env_.runner.Apply([&](Context& context) {
      has_worked = EndSome(context);
      if (!has_worked) Receipts::DisownAll(context);
    });
    if (!has_worked) return true;
  }
  return false;
}

bool Restoration::EndSome(Context& context) {
  while (!context.txn.full() && EndOne(context)) {
  }
  if (!context.txn.empty()) return true;
  if (cascades_.HasWork()) {
    TimeSlice slice(env_.loop);
    cascades_.Step(context, slice);
    return true;
  }
  // One of Ray's, whose node was never known.
  auto worker = FirstIn(context, kWorkers, v1::WORKER_STATE_ALIVE);
  if (worker) EndWorker(context, *worker, v1::WORKER_EXIT_TYPE_NODE_DIED, kCause);
  return worker.has_value();
}

}  // namespace gcs::control
