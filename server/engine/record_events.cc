#include "server/engine/record_events.h"

#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::control {

RecordEvents::RecordEvents(Tables& tables) {
  const auto announce = []<typename What>(state::Database& database, const state::TableSpec& table,
                                          const Event<What>& event) {
    database.ObserveDurable(table, [&event](const state::Change& change) { event.Emit({change}); });
  };
  announce(tables.durable, kNodes, nodes);
  announce(tables.durable, kJobs, jobs);
  announce(tables.durable, kWorkers, workers);
  announce(tables.durable, kActors, actors);
  announce(tables.durable, kGroups, groups);
  tables.soft.ObserveApplied(kResources,
                             std::bind_front(&Event<state::Change>::Emit, &resource_reports));
  tables.soft.ObserveApplied(kTaskEvents,
                             std::bind_front(&Event<state::Change>::Emit, &task_attempts));
}

}  // namespace gcs::control
