#include "server/ray/events/formats.h"

#include <google/protobuf/util/time_util.h>

namespace gcs::ray {
namespace {

namespace events = wire::events;

google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  return google::protobuf::util::TimeUtil::NanosecondsToTimestamp(absl::ToUnixNanos(time));
}

RayEvent NewEvent(absl::Time now, RayEvent::EventType type) {
  RayEvent event;
  event.set_event_type(type);
  *event.mutable_timestamp() = ToTimestamp(now);
  return event;
}

template <typename Lifecycle>
auto& AddTransition(absl::Time now, typename Lifecycle::State state, Lifecycle& lifecycle) {
  auto& transition = *lifecycle.add_state_transitions();
  transition.set_state(state);
  *transition.mutable_timestamp() = ToTimestamp(now);
  return transition;
}

// For two types whose fields have the same numbers.
void CopyAlike(const google::protobuf::Message& from, google::protobuf::Message& to) {
  to.ParseFromString(from.SerializeAsString());
}

}  // namespace

RayEvent Definition(absl::Time now, const wire::GcsNodeInfo& node) {
  RayEvent event = NewEvent(now, RayEvent::NODE_DEFINITION_EVENT);
  events::NodeDefinitionEvent& out = *event.mutable_node_definition_event();
  out.set_node_id(node.node_id());
  out.set_node_ip_address(node.node_manager_address());
  *out.mutable_labels() = node.labels();
  *out.mutable_start_timestamp() =
      ToTimestamp(absl::FromUnixMillis(static_cast<int64_t>(node.start_time_ms())));
  out.set_hostname(node.node_manager_hostname());
  out.set_node_name(node.node_name());
  out.set_instance_id(node.instance_id());
  out.set_instance_type_name(node.instance_type_name());
  return event;
}

RayEvent Transition(absl::Time now, const wire::GcsNodeInfo& node, bool is_draining) {
  using Lifecycle = events::NodeLifecycleEvent;
  RayEvent event = NewEvent(now, RayEvent::NODE_LIFECYCLE_EVENT);
  Lifecycle& out = *event.mutable_node_lifecycle_event();
  out.set_node_id(node.node_id());
  if (node.state() == wire::GcsNodeInfo::DEAD) {
    CopyAlike(node.death_info(), *AddTransition(now, Lifecycle::DEAD, out).mutable_death_info());
    return event;
  }
  auto& alive = AddTransition(now, Lifecycle::ALIVE, out);
  *alive.mutable_resources() = node.resources_total();
  if (is_draining) alive.set_alive_sub_state(Lifecycle::DRAINING);
  return event;
}

RayEvent Definition(absl::Time now, const wire::ActorTableData& actor) {
  RayEvent event = NewEvent(now, RayEvent::ACTOR_DEFINITION_EVENT);
  events::ActorDefinitionEvent& out = *event.mutable_actor_definition_event();
  out.set_actor_id(actor.actor_id());
  out.set_job_id(actor.job_id());
  out.set_is_detached(actor.is_detached());
  out.set_name(actor.name());
  out.set_ray_namespace(actor.ray_namespace());
  out.set_serialized_runtime_env(actor.serialized_runtime_env());
  out.set_class_name(actor.class_name());
  *out.mutable_required_resources() = actor.required_resources();
  out.set_placement_group_id(actor.placement_group_id());
  *out.mutable_label_selector() = actor.label_selector();
  out.set_call_site(actor.call_site());
  *out.mutable_ref_ids() = actor.labels();
  return event;
}

RayEvent Transition(absl::Time now, const wire::ActorTableData& actor, RestartReason reason) {
  using Lifecycle = events::ActorLifecycleEvent;
  RayEvent event = NewEvent(now, RayEvent::ACTOR_LIFECYCLE_EVENT);
  Lifecycle& out = *event.mutable_actor_lifecycle_event();
  out.set_actor_id(actor.actor_id());
  auto& transition = AddTransition(now, static_cast<Lifecycle::State>(actor.state()), out);
  if (actor.state() == wire::ActorTableData::ALIVE) {
    transition.set_node_id(actor.address().node_id());
    transition.set_worker_id(actor.address().worker_id());
    transition.set_repr_name(actor.repr_name());
    transition.set_pid(actor.pid());
    transition.set_port(actor.address().port());
  } else if (actor.state() == wire::ActorTableData::RESTARTING) {
    transition.set_restart_reason(reason);
  } else if (actor.state() == wire::ActorTableData::DEAD) {
    *transition.mutable_death_cause() = actor.death_cause();
  }
  return event;
}

RayEvent Definition(absl::Time now, const wire::JobTableData& job) {
  RayEvent event = NewEvent(now, RayEvent::DRIVER_JOB_DEFINITION_EVENT);
  events::DriverJobDefinitionEvent& out = *event.mutable_driver_job_definition_event();
  out.set_job_id(job.job_id());
  out.set_driver_pid(job.driver_pid());
  out.set_driver_node_id(job.driver_address().node_id());
  out.set_entrypoint(job.entrypoint());
  out.mutable_config()->set_serialized_runtime_env(
      job.config().runtime_env_info().serialized_runtime_env());
  *out.mutable_config()->mutable_metadata() = job.config().metadata();
  return event;
}

RayEvent Transition(absl::Time now, const wire::JobTableData& job) {
  using Lifecycle = events::DriverJobLifecycleEvent;
  RayEvent event = NewEvent(now, RayEvent::DRIVER_JOB_LIFECYCLE_EVENT);
  Lifecycle& out = *event.mutable_driver_job_lifecycle_event();
  out.set_job_id(job.job_id());
  AddTransition(now, job.is_dead() ? Lifecycle::FINISHED : Lifecycle::CREATED, out);
  return event;
}

RayEvent Definition(absl::Time now, const wire::WorkerTableData& worker) {
  RayEvent event = NewEvent(now, RayEvent::WORKER_DEFINITION_EVENT);
  events::WorkerDefinitionEvent& out = *event.mutable_worker_definition_event();
  out.set_worker_id(worker.worker_address().worker_id());
  out.set_node_id(worker.worker_address().node_id());
  out.set_worker_type(worker.worker_type());
  out.set_pid(worker.pid());
  return event;
}

RayEvent Transition(absl::Time now, const wire::WorkerTableData& worker) {
  using Lifecycle = events::WorkerLifecycleEvent;
  RayEvent event = NewEvent(now, RayEvent::WORKER_LIFECYCLE_EVENT);
  Lifecycle& out = *event.mutable_worker_lifecycle_event();
  out.set_worker_id(worker.worker_address().worker_id());
  out.set_job_id(worker.job_id());
  if (worker.is_alive()) {
    auto& alive = AddTransition(now, Lifecycle::ALIVE, out);
    alive.set_worker_launch_time_ms(worker.worker_launch_time_ms());
    alive.set_worker_launched_time_ms(worker.worker_launched_time_ms());
    alive.set_start_time_ms(worker.start_time_ms());
    return event;
  }
  auto& dead = AddTransition(now, Lifecycle::DEAD, out);
  dead.set_end_time_ms(worker.end_time_ms());
  Lifecycle::DeathInfo& death = *dead.mutable_death_info();
  death.set_exit_type(worker.exit_type());
  death.set_exit_detail(worker.exit_detail());
  if (worker.has_memory_used_bytes_at_death())
    death.set_memory_used_bytes(worker.memory_used_bytes_at_death());
  return event;
}

std::unique_ptr<wire::ExportNodeData> ForFile(const wire::GcsNodeInfo& node) {
  auto out = std::make_unique<wire::ExportNodeData>();
  out->set_node_id(node.node_id());
  out->set_node_manager_address(node.node_manager_address());
  out->set_state(static_cast<wire::ExportNodeData::GcsNodeState>(node.state()));
  *out->mutable_resources_total() = node.resources_total();
  out->set_node_name(node.node_name());
  out->set_start_time_ms(node.start_time_ms());
  out->set_end_time_ms(node.end_time_ms());
  out->set_is_head_node(node.is_head_node());
  *out->mutable_labels() = node.labels();
  if (node.has_death_info()) CopyAlike(node.death_info(), *out->mutable_death_info());
  return out;
}

std::unique_ptr<wire::ExportActorData> ForFile(const wire::ActorTableData& actor) {
  auto out = std::make_unique<wire::ExportActorData>();
  out->set_actor_id(actor.actor_id());
  out->set_job_id(actor.job_id());
  out->set_state(static_cast<wire::ExportActorData::ActorState>(actor.state()));
  out->set_is_detached(actor.is_detached());
  out->set_name(actor.name());
  out->set_pid(actor.pid());
  out->set_ray_namespace(actor.ray_namespace());
  out->set_serialized_runtime_env(actor.serialized_runtime_env());
  out->set_class_name(actor.class_name());
  *out->mutable_death_cause() = actor.death_cause();
  *out->mutable_required_resources() = actor.required_resources();
  out->set_node_id(actor.node_id());
  out->set_placement_group_id(actor.placement_group_id());
  out->set_repr_name(actor.repr_name());
  *out->mutable_labels() = actor.labels();
  *out->mutable_label_selector() = actor.label_selector();
  return out;
}

std::unique_ptr<wire::ExportDriverJobEventData> ForFile(const wire::JobTableData& job) {
  auto out = std::make_unique<wire::ExportDriverJobEventData>();
  out->set_job_id(job.job_id());
  out->set_is_dead(job.is_dead());
  out->set_driver_pid(job.driver_pid());
  out->set_driver_ip_address(job.driver_ip_address());
  out->set_start_time(job.start_time());
  out->set_end_time(job.end_time());
  out->set_entrypoint(job.entrypoint());
  *out->mutable_config()->mutable_metadata() = job.config().metadata();
  wire::ExportRuntimeEnvInfo& environment = *out->mutable_config()->mutable_runtime_env_info();
  CopyAlike(job.config().runtime_env_info(), environment);
  // Readers count on both being there.
  environment.mutable_uris();
  environment.mutable_runtime_env_config();
  return out;
}

}  // namespace gcs::ray
