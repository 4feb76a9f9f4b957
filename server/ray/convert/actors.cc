#include "server/ray/convert/actors.h"

#include "proto/label_selector.h"
#include "ray/selector_2_50.pb.h"
#include "server/entities/actors/specs.h"
#include "server/ray/convert/addresses.h"
#include "server/ray/convert/death_causes.h"
#include "server/ray/convert/records.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

constexpr char kNodeIdLabel[] = "ray.io/node-id";

absl::StatusOr<LabelMap> SelectorOf(const RayRelease& release, const wire::TaskSpec& spec) {
  const auto damaged = [&] { return Invalid("the label selector is not of Ray ", release.text()); };
  if (!release.Has(RayTrait::kStructuredSelectors)) {
    wire::TaskSpec alone;
    *alone.mutable_label_selector() = spec.label_selector();
    wire::from_2_50_to_2_51::TaskSpec older;
    if (!older.ParseFromString(alone.SerializeAsString())) return damaged();
    return older.label_selector();
  }
  wire::LabelSelector selector;
  for (const std::string& part : spec.label_selector()) {
    if (!selector.MergeFromString(part)) return damaged();
  }
  LabelMap text;
  for (const wire::LabelSelectorConstraint& constraint : selector.label_constraints()) {
    const LabelRule rule{constraint.operator_() == wire::LABEL_OPERATOR_NOT_IN,
                         {constraint.label_values().begin(), constraint.label_values().end()}};
    text[constraint.label_key()] = rule.ToString();
  }
  return text;
}

// Any raylet will send the server on to the right one. But one that has not yet heard of the node
// which the actor is tied to might refuse it, and the owner's is where unmet demand belongs.
std::string FirstToAsk(const state::Database& durable, const wire::TaskSpec& spec,
                       const LabelMap& selector) {
  std::vector<std::string> tied_to;
  if (selector.contains(kNodeIdLabel)) {
    const LabelRule rule = LabelRule::Parse(selector.at(kNodeIdLabel));
    for (const std::string& hex : rule.values) {
      if (!rule.negated) tied_to.push_back(FromPrintable("0x" + hex).value_or(""));
    }
  }
  tied_to.push_back(spec.scheduling_strategy().node_affinity_scheduling_strategy().node_id());
  for (const std::string& node_id : tied_to) {
    if (control::IsLive(durable.Find(control::kNodes, node_id))) return node_id;
  }
  return spec.required_resources().empty() ? "" : spec.caller_address().node_id();
}

std::string Extras(const wire::TaskSpec& spec) {
  wire::ActorTableData extras;
  *extras.mutable_function_descriptor() = spec.function_descriptor();
  extras.set_serialized_runtime_env(spec.runtime_env_info().serialized_runtime_env());
  if (!spec.call_site().empty()) extras.set_call_site(spec.call_site());
  *extras.mutable_labels() = spec.labels();
  if (spec.has_fallback_strategy()) *extras.mutable_fallback_strategy() = spec.fallback_strategy();
  return extras.SerializeAsString();
}

void AddDelta(const state::Views& views, const v1::Actor& actor, wire::ActorTableData& data) {
  data.set_state(static_cast<wire::ActorTableData::ActorState>(actor.state() - 1));
  *data.mutable_address() = ToRay(actor.address());
  // What ended an earlier incarnation is shown only after a restart by lineage.
  if (actor.state() == v1::ACTOR_STATE_DEAD ||
      actor.death_cause().reason() == v1::ActorDeathCause::REASON_OUT_OF_SCOPE) {
    *data.mutable_death_cause() = ToRayCause(views, actor);
  }
  data.set_max_restarts(actor.max_restarts());
  data.set_num_restarts(static_cast<int64_t>(actor.num_restarts()));
  data.set_num_restarts_due_to_node_preemption(actor.num_preemption_restarts());
  data.set_preempted(actor.preempted());
  data.set_timestamp(static_cast<double>(actor.state_time_ms()));
  data.set_start_time(actor.start_time_ms());
  data.set_end_time(actor.end_time_ms());
  data.set_pid(actor.pid());
  data.set_repr_name(actor.display_name());
  data.set_name(actor.name());
  data.set_ray_namespace(actor.namespace_());
}

}  // namespace

absl::StatusOr<v1::Actor> FromRay(const state::Database& durable, const RayRelease& release,
                                  const wire::TaskSpec& spec) {
  const wire::ActorCreationTaskSpec& creation = spec.actor_creation_task_spec();
  const auto& in_group = spec.scheduling_strategy().placement_group_scheduling_strategy();
  v1::Actor actor;
  GCS_ASSIGN_OR_RETURN(*actor.mutable_id(), RequireId(kActorId, creation.actor_id()));
  GCS_ASSIGN_OR_RETURN(*actor.mutable_job_id(), RequireId(kJobId, spec.job_id()));
  GCS_ASSIGN_OR_RETURN(*actor.mutable_owner(), FromRay(spec.caller_address()));
  GCS_ASSIGN_OR_RETURN(*actor.mutable_group_id(), ReadId(kGroupId, in_group.placement_group_id()));
  GCS_RETURN_IF_ERROR(RequireId(kWorkerId, actor.owner().worker_id()).status());
  GCS_RETURN_IF_ERROR(ReadId(kActorId, spec.root_detached_actor_id()).status());
  GCS_RETURN_IF_ERROR(ReadId(kTaskId, spec.parent_task_id()).status());
  if (spec.type() != wire::ACTOR_CREATION_TASK) return Invalid("the task does not create an actor");
  if (!actor.group_id().empty() && in_group.placement_group_bundle_index() >= 0) {
    actor.set_bundle_index(in_group.placement_group_bundle_index());
  }
  const wire::FunctionDescriptor& function = spec.function_descriptor();
  actor.set_class_name(function.has_java_function_descriptor()
                           ? function.java_function_descriptor().class_name()
                           : function.python_function_descriptor().class_name());
  actor.set_name(creation.name());
  actor.set_namespace_(creation.ray_namespace());
  actor.set_detached(creation.is_detached());
  actor.set_max_restarts(creation.max_actor_restarts());
  *actor.mutable_required_resources() = spec.required_resources();
  GCS_ASSIGN_OR_RETURN(*actor.mutable_label_selector(), SelectorOf(release, spec));
  actor.set_preferred_node_id(FirstToAsk(durable, spec, actor.label_selector()));
  actor.set_payload(Extras(spec));
  actor.set_manager(v1::ACTOR_MANAGER_SERVER);
  actor.set_runtime(v1::NODE_RUNTIME_RAY);
  actor.set_state(v1::ACTOR_STATE_DEPENDENCIES_UNREADY);
  return actor;
}

wire::ActorTableData ToRay(const state::Views& views, const v1::Actor& actor) {
  auto data = Unpack<wire::ActorTableData>(actor.payload() + actor.grant());
  AddDelta(views, actor, data);
  data.set_actor_id(actor.id());
  data.set_job_id(actor.job_id());
  *data.mutable_owner_address() = ToRay(actor.owner());
  data.set_is_detached(actor.detached());
  data.set_class_name(actor.class_name());
  *data.mutable_required_resources() = actor.required_resources();
  *data.mutable_label_selector() = actor.label_selector();
  data.set_num_restarts_due_to_lineage_reconstruction(actor.num_lineage_restarts());
  if (!actor.group_id().empty()) data.set_placement_group_id(actor.group_id());
  for (const v1::Address& earlier : actor.earlier_addresses()) {
    wire::PreviousActorIncarnation& incarnation = *data.add_previous_incarnations();
    incarnation.set_worker_id(earlier.worker_id());
    incarnation.set_node_id(earlier.node_id());
    data.set_node_id(earlier.node_id());
  }
  if (actor.has_address()) data.set_node_id(actor.address().node_id());
  return data;
}

wire::ActorTableData ToRayDelta(const state::Views& views, const v1::Actor& actor) {
  wire::ActorTableData data;
  AddDelta(views, actor, data);
  return data;
}

wire::TaskSpec SpecOf(const state::Database& durable, const v1::Actor& actor) {
  auto spec = Unpack<wire::TaskSpec>(control::ReadActorSpec(durable, actor.id()));
  if (actor.num_restarts() > 0) spec.set_attempt_number(static_cast<int>(actor.num_restarts()));
  return spec;
}

}  // namespace gcs::ray
