#include "server/ray/telemetry/usage.h"

#include "gcs/v1/group.pb.h"
#include "server/ray/convert/keys.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {

Usage::Usage(const Shared& shared, const TaskEventService& tasks)
    : shared_(shared), tasks_(tasks), write_(shared.loop, [this] { Write(); }) {
  write_.FireSoon();
}

void Usage::OnActor(const state::Change& actor) {
  if (Enters(actor, v1::ACTOR_STATE_ALIVE)) ++counts_["actor_num_created"];
}

void Usage::OnGroup(const state::Change& group) {
  if (Enters(group, v1::PLACEMENT_GROUP_STATE_CREATED)) ++counts_["pg_num_created"];
}

void Usage::OnWorkerEnded(const v1::Worker& worker) {
  const bool is_oom = worker.exit_type() == v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY;
  if (!is_oom && worker.exit_type() != v1::WORKER_EXIT_TYPE_SYSTEM_ERROR) return;
  ++counts_[is_oom ? "worker_crash_oom" : "worker_crash_system_error"];
  write_.FireSoon();
}

void Usage::Write() {
  write_.FireWithin(std::max(shared_.settings.config.report_period / 2, absl::Milliseconds(10)));
  counts_["num_normal_tasks"] = tasks_.Count(wire::NORMAL_TASK);
  counts_["num_actor_creation_tasks"] = tasks_.Count(wire::ACTOR_CREATION_TASK);
  counts_["num_actor_tasks"] = tasks_.Count(wire::ACTOR_TASK);
  counts_["num_drivers"] = tasks_.Count(wire::DRIVER_TASK);
  if (is_writing_ || counts_ == written_) return;
  is_writing_ = true;
  written_ = counts_;
  const auto rule = [counts = counts_](control::Context& context) {
    for (const auto& [name, count] : counts) {
      GCS_RETURN_IF_ERROR(
          SetKey(context, "usage_stats", "extra_usage_tag_" + name, absl::StrCat(count)));
    }
    return absl::OkStatus();
  };
  shared_.runner.Submit(
      {kWrite, rule, [this](const absl::Status& /*status*/) { is_writing_ = false; }});
}

}  // namespace gcs::ray
