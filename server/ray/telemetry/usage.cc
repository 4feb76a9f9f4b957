#include "server/ray/telemetry/usage.h"

#include "server/ray/convert/records.h"
#include "server/ray/services/keys.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/workers.h"

namespace gcs::ray {

Usage::Usage(const Shared& shared, const TaskEventService& tasks)
    : shared_(shared), tasks_(tasks), write_(shared.world.loop, [this] { Write(); }) {
  const auto count_entries = [&](const state::TableSpec& table, int state, const char* name) {
    shared.world.durable.ObserveDurable(
        table, [index_key = control::StateValue(state),
                &count = counts_[name]](const state::Change& change) {
          const auto has_state = [&](const state::Row& row) {
            return HasIndexKey(row, control::kByState, index_key);
          };
          if (IsOfRay(change.after) && has_state(change.after) && !has_state(change.before))
            ++count;
        });
  };
  count_entries(control::kActors, v1::ACTOR_STATE_ALIVE, "actor_num_created");
  count_entries(control::kGroups, v1::PLACEMENT_GROUP_STATE_CREATED, "pg_num_created");
  shared.world.durable.ObserveDurable(control::kWorkers, [this](const state::Change& change) {
    if (!Ends(change)) return;
    const v1::WorkerExitType exit = control::kWorkers.Decode(change.after).exit_type();
    const bool is_oom = exit == v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY;
    if (!is_oom && exit != v1::WORKER_EXIT_TYPE_SYSTEM_ERROR) return;
    ++counts_[is_oom ? "worker_crash_oom" : "worker_crash_system_error"];
    write_.FireSoon();
  });
  write_.FireSoon();
}

void Usage::Write() {
  write_.FireWithin(std::max(shared_.settings.config.report_period / 2, absl::Milliseconds(10)));
  counts_["num_normal_tasks"] = tasks_.Count(wire::NORMAL_TASK);
  counts_["num_actor_creation_tasks"] = tasks_.Count(wire::ACTOR_CREATION_TASK);
  counts_["num_actor_tasks"] = tasks_.Count(wire::ACTOR_TASK);
  counts_["num_drivers"] = tasks_.Count(wire::DRIVER_TASK);
  if (counts_ == written_) return;
  written_ = counts_;
  const auto rule = [counts = counts_](control::Context& context) {
    for (const auto& [name, count] : counts) {
      GCS_RETURN_IF_ERROR(
          SetKey(context, "usage_stats", "extra_usage_tag_" + name, absl::StrCat(count)));
    }
    return absl::OkStatus();
  };
  shared_.runner.Run(kWrite, rule, nullptr);
}

}  // namespace gcs::ray
