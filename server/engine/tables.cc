#include "server/engine/tables.h"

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

namespace gcs::control {
namespace {

// Observers are shown the recovered rows in this order, so the nodes come before what is on them.
constexpr const state::TableSpec* kDurableTables[] = {
    &kNodes,  &kJobs,       &kWorkers,    &kActors,   &kActorCheckpoints,
    &kTasks,  &kTaskLeases, &kObjects,    &kKeys,     &kLargeValues,
    &kChunks, &kCleanups,   &kReceipts,   &kCounters, &kCluster,
    &kGroups, &kActorSpecs, &kOpenLeases, &kSettings, &kKeySessions};
constexpr const state::TableSpec* kSoftTables[] = {&kResources, &kTaskEvents, &kNodeCommands};

}  // namespace

Tables::Tables(Random& random, const Options& options)
    : durable(kDurableTables),
      soft(kSoftTables),
      log_bytes_(options.change_log_bytes),
      soft_hub_(soft, random.Next(), log_bytes_ / 8) {
  soft.OnCommit([this] { soft.MarkDurable(soft.applied()); });
}

std::unique_ptr<state::Feed> Tables::Watch(state::Selector selector,
                                           const v1::Cursor* resume_from) {
  const bool is_soft = std::ranges::count(kSoftTables, selector.table) > 0;
  return (is_soft ? soft_hub_ : *hub_).Watch(std::move(selector), resume_from);
}

}  // namespace gcs::control
