#include "server/ray/usage.h"

#include "server/control/actor_table.h"
#include "server/control/group_life.h"
#include "server/control/workers.h"
#include "server/ray/keys.h"
#include "server/ray/records.h"

namespace gcs::ray {
namespace {

constexpr absl::Duration kPeriod = absl::Seconds(5);

}  // namespace

Usage::Usage(const Shared& shared, const TaskEventService& tasks)
    : shared_(shared), tasks_(tasks), write_(shared.world.loop, [this] { Write(); }) {
  const auto count_new = [&](const state::TableSpec& table, const char* name) {
    shared.world.durable.ObserveDurable(table,
                                        [&count = counts_[name]](const state::Change& change) {
                                          if (Begins(change)) ++count;
                                        });
  };
  count_new(control::kActors, "actor_num_created");
  count_new(control::kGroups, "pg_num_created");
  shared.world.durable.ObserveDurable(control::kWorkers, [this](const state::Change& change) {
    if (!Ends(change)) return;
    const v1::WorkerExitType exit = control::kWorkers.Decode(change.after).exit_type();
    if (exit == v1::WORKER_EXIT_TYPE_SYSTEM_ERROR) ++counts_["worker_crash_system_error"];
    if (exit == v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY) ++counts_["worker_crash_oom"];
  });
  write_.FireSoon();
}

void Usage::Write() {
  write_.FireWithin(kPeriod);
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
  shared_.operations.Run(kWrite, rule, nullptr);
}

}  // namespace gcs::ray
