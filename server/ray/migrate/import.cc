#include "server/ray/migrate/import.h"

#include "server/engine/cleanups.h"
#include "server/engine/large_values.h"
#include "server/engine/upload.h"
#include "server/entities/actors/actors.h"
#include "server/entities/actors/life.h"
#include "server/entities/actors/specs.h"
#include "server/entities/common/checks.h"
#include "server/entities/groups/life.h"
#include "server/entities/jobs/jobs.h"
#include "server/entities/kv/keys.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/addresses.h"
#include "server/ray/convert/death_causes.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/jobs.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/workers.h"
#include "server/schema/counters.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

using control::Cleanup;
using control::Context;

// `value` is one that the rule stores, which may be large.
absl::Status Commit(const control::Environment& env, absl::string_view value,
                    absl::FunctionRef<absl::Status(Context&)> rule) {
  std::vector<control::StagedValue> staged;
  if (control::IsLarge(value.size())) staged.push_back(control::StageAtOnce(env.runner, value));
  return env.runner.ApplyIfOk(rule, staged);
}

// Ray's server may not have lived to act on an end, so each gets its clean-up.
template <typename Table>
absl::Status Put(const control::Environment& env, const Table& table,
                 typename Table::Record& record, Cleanup cleanup) {
  return Commit(env, "", [&](Context& context) {
    context.txn.Put(table, record.id(), record);
    if (!control::IsLive(context.txn, table, record.id()))
      control::StartCleanup(context, cleanup, record.id());
    return absl::OkStatus();
  });
}

// What never changes about the actor.
absl::StatusOr<v1::Actor> Identity(const state::Database& durable,
                                   const wire::ActorTableData& data) {
  wire::TaskSpec spec;
  spec.set_type(wire::ACTOR_CREATION_TASK);
  spec.set_job_id(data.job_id());
  spec.set_call_site(data.call_site());
  *spec.mutable_caller_address() = data.owner_address();
  *spec.mutable_function_descriptor() = data.function_descriptor();
  *spec.mutable_required_resources() = data.required_resources();
  *spec.mutable_labels() = data.labels();
  spec.mutable_runtime_env_info()->set_serialized_runtime_env(data.serialized_runtime_env());
  auto& in_group =
      *spec.mutable_scheduling_strategy()->mutable_placement_group_scheduling_strategy();
  in_group.set_placement_group_id(data.placement_group_id());
  in_group.set_placement_group_bundle_index(-1);
  wire::ActorCreationTaskSpec& creation = *spec.mutable_actor_creation_task_spec();
  creation.set_actor_id(data.actor_id());
  creation.set_name(data.name());
  creation.set_ray_namespace(data.ray_namespace());
  creation.set_is_detached(data.is_detached());
  creation.set_max_actor_restarts(data.max_restarts());
  GCS_ASSIGN_OR_RETURN(v1::Actor actor, FromRay(durable, RayRelease::Newest(), spec));
  *actor.mutable_label_selector() = data.label_selector();
  return actor;
}

absl::Status AddHistory(const wire::ActorTableData& data, v1::Actor& actor) {
  GCS_RETURN_IF_ERROR(
      control::CheckEnum("the state", data.state(), wire::ActorTableData::ActorState_IsValid));
  GCS_ASSIGN_OR_RETURN(const v1::Address address, FromRay(data.address()));
  // A node without a worker was only being asked for one.
  if (!address.worker_id().empty()) {
    *actor.mutable_address() = address;
    wire::ActorTableData grant;
    *grant.mutable_resource_mapping() = data.resource_mapping();
    actor.set_grant(grant.SerializeAsString());
  }
  actor.set_state(FromRay(data.state()));
  if (actor.state() == v1::ACTOR_STATE_DEAD)
    *actor.mutable_death_cause() = FromRay(data.death_cause());
  actor.set_num_restarts(data.num_restarts());
  actor.set_num_preemption_restarts(data.num_restarts_due_to_node_preemption());
  actor.set_num_lineage_restarts(data.num_restarts_due_to_lineage_reconstruction());
  actor.set_preempted(data.preempted());
  actor.set_pid(data.pid());
  actor.set_display_name(data.repr_name());
  actor.set_start_time_ms(static_cast<int64_t>(data.start_time()));
  actor.set_end_time_ms(static_cast<int64_t>(data.end_time()));
  actor.set_state_time_ms(std::max(actor.start_time_ms(), actor.end_time_ms()));
  return absl::OkStatus();
}

}  // namespace

absl::Status Import(const control::Environment& env, const wire::GcsNodeInfo& info) {
  GCS_ASSIGN_OR_RETURN(v1::Node node, FromRay(info));
  if (info.state() == wire::GcsNodeInfo::DEAD) {
    node.set_state(v1::NODE_STATE_DEAD);
    node.set_end_time_ms(static_cast<int64_t>(info.end_time_ms()));
    *node.mutable_death() = FromRay(info.death_info());
  }
  return Put(env, control::kNodes, node, Cleanup::kNode);
}

absl::Status Import(const control::Environment& env, const wire::JobTableData& data) {
  GCS_ASSIGN_OR_RETURN(v1::Job job, FromRay(data));
  if (data.is_dead()) job.set_state(v1::JOB_STATE_FINISHED);
  job.set_start_time_ms(static_cast<int64_t>(data.start_time()));
  job.set_end_time_ms(static_cast<int64_t>(data.end_time()));
  return Put(env, control::kJobs, job, Cleanup::kJob);
}

absl::Status Import(const control::Environment& env, const wire::WorkerTableData& data) {
  v1::Worker worker;
  GCS_RETURN_IF_ERROR(Describe(data, worker));
  worker.set_state(data.is_alive() ? v1::WORKER_STATE_ALIVE : v1::WORKER_STATE_DEAD);
  worker.set_start_time_ms(static_cast<int64_t>(data.start_time_ms()));
  if (!data.is_alive()) {
    worker.set_exit_type(FromRay(data.exit_type()));
    worker.set_exit_detail(data.exit_detail());
    worker.set_end_time_ms(static_cast<int64_t>(data.end_time_ms()));
  }
  return Put(env, control::kWorkers, worker, Cleanup::kWorker);
}

absl::Status Import(const control::Environment& env, const wire::PlacementGroupTableData& data) {
  GCS_ASSIGN_OR_RETURN(v1::PlacementGroup group, FromRay(data));
  GCS_RETURN_IF_ERROR(control::CheckName("the name", group.namespace_() + group.name()));
  return Commit(env, "", [&](Context& context) {
    control::StoreGroup(context, group);
    return absl::OkStatus();
  });
}

absl::Status Import(const control::Environment& env, const wire::ActorTableData& data,
                    const std::string& spec) {
  GCS_ASSIGN_OR_RETURN(v1::Actor actor, Identity(env.durable, data));
  return Commit(env, spec, [&](Context& context) {
    // Many dead actors may have had this name, and only a live one holds it.
    const std::string name = std::exchange(*actor.mutable_name(), "");
    GCS_RETURN_IF_ERROR(control::CheckName("the name", name));
    GCS_RETURN_IF_ERROR(control::BeginActor(context, actor));
    actor.set_name(name);
    GCS_RETURN_IF_ERROR(AddHistory(data, actor));
    if (spec.empty() && actor.state() != v1::ACTOR_STATE_DEAD) {
      control::Die(actor,
                   control::DeathCause(v1::ActorDeathCause::REASON_UNSCHEDULABLE,
                                       "Its task was not stored."),
                   context.now_ms);
    }
    actor.set_destroyed(actor.state() == v1::ACTOR_STATE_DEAD &&
                        (spec.empty() || !control::IsRestartableByLineage(actor)));
    control::PutActorSpec(context, actor.id(), spec);
    control::StoreActor(context, actor);
    return absl::OkStatus();
  });
}

absl::Status ImportKey(const control::Environment& env, absl::string_view name_space,
                       absl::string_view key, absl::string_view value) {
  v1::PutKeyRequest request;
  request.set_namespace_(Printable(name_space));
  request.set_key(std::string(key));
  request.set_value(std::string(value));
  v1::PutKeyReply reply;
  return Commit(env, request.value(),
                [&](Context& context) { return control::PutKey(context, request, reply); });
}

void FinishImport(const control::Environment& env, uint64_t last_job_number) {
  std::vector<std::string> job_ids;
  env.durable.ForEach({&control::kJobs},
                      [&](const state::Row& job) { job_ids.emplace_back(job.key()); });
  for (const std::string& job_id : job_ids) {
    env.runner.Apply([&](Context& context) { control::RecountActorsOfJob(context, job_id); });
  }
  env.runner.Apply([&](Context& context) {
    control::WriteCounter(context.txn, control::kLastJobNumber, last_job_number);
  });
}

}  // namespace gcs::ray
