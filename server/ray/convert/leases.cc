#include "server/ray/convert/leases.h"

#include "server/entities/actors/life.h"
#include "server/ray/convert/addresses.h"

namespace gcs::ray {
namespace {

using Cause = v1::ActorDeathCause;
using Reply = wire::RequestWorkerLeaseReply;

// Nothing if another try may do better.
std::optional<Cause> RefusalIn(const Reply& reply) {
  const std::string& text = reply.scheduling_failure_message();
  switch (reply.failure_type()) {
    case Reply::NOT_FAILED:
    case Reply::SCHEDULING_FAILED:
    case Reply::SCHEDULING_CANCELLED_INTENDED:
      return std::nullopt;
    case Reply::SCHEDULING_CANCELLED_RUNTIME_ENV_SETUP_FAILED:
      return control::DeathCause(Cause::REASON_ENVIRONMENT_FAILED, text);
    case Reply::SCHEDULING_CANCELLED_PLACEMENT_GROUP_REMOVED:
      return control::DeathCause(Cause::REASON_GROUP_REMOVED, text);
    case Reply::SCHEDULING_CANCELLED_WORKER_STARTUP_FAILED:
      return control::DeathCause(
          Cause::REASON_UNSCHEDULABLE,
          "Could not create the actor because worker startup repeatedly failed.\n" + text);
    default:
      return control::DeathCause(Cause::REASON_UNSCHEDULABLE, text);
  }
}

}  // namespace

wire::RequestWorkerLeaseRequest ToLeaseRequest(const v1::LeaseWorker& lease,
                                               const wire::TaskSpec& spec) {
  const wire::ActorCreationTaskSpec& creation = spec.actor_creation_task_spec();
  wire::RequestWorkerLeaseRequest request;
  request.set_grant_or_reject(lease.redirected());
  wire::LeaseSpec& wanted = *request.mutable_lease_spec();
  wanted.set_lease_id(lease.lease_id());
  wanted.set_job_id(spec.job_id());
  wanted.set_type(spec.type());
  wanted.set_language(spec.language());
  wanted.set_task_name(spec.name());
  wanted.set_depth(spec.depth());
  wanted.set_attempt_number(spec.attempt_number());
  wanted.set_parent_task_id(spec.parent_task_id());
  wanted.set_root_detached_actor_id(spec.root_detached_actor_id());
  *wanted.mutable_caller_address() = spec.caller_address();
  *wanted.mutable_required_resources() = spec.required_resources();
  *wanted.mutable_required_placement_resources() = spec.required_placement_resources();
  *wanted.mutable_scheduling_strategy() = spec.scheduling_strategy();
  *wanted.mutable_label_selector() = spec.label_selector();
  *wanted.mutable_fallback_strategy() = spec.fallback_strategy();
  *wanted.mutable_function_descriptor() = spec.function_descriptor();
  *wanted.mutable_runtime_env_info() = spec.runtime_env_info();
  wanted.set_actor_id(creation.actor_id());
  wanted.set_is_detached_actor(creation.is_detached());
  wanted.set_max_actor_restarts(creation.max_actor_restarts());
  *wanted.mutable_dynamic_worker_options() = creation.dynamic_worker_options();
  for (const wire::TaskArg& argument : spec.args()) {
    if (argument.has_object_ref() && !argument.is_inlined()) {
      *wanted.add_dependencies() = argument.object_ref();
    }
  }
  return request;
}

v1::LeaseResult FromRay(const Reply& reply) {
  v1::LeaseResult result;
  const v1::Address worker = FromRay(reply.worker_address()).value_or(v1::Address());
  const v1::Address other = FromRay(reply.retry_at_raylet_address()).value_or(v1::Address());
  if (reply.canceled()) {
    if (const std::optional<Cause> refusal = RefusalIn(reply)) *result.mutable_refusal() = *refusal;
  } else if (!worker.worker_id().empty()) {
    wire::ActorTableData grant;
    *grant.mutable_resource_mapping() = reply.resource_mapping();
    *result.mutable_grant()->mutable_address() = worker;
    result.mutable_grant()->set_pid(reply.worker_pid());
    result.mutable_grant()->set_payload(grant.SerializeAsString());
  } else if (!other.node_id().empty()) {
    result.set_redirect_node_id(other.node_id());
  }
  return result;
}

}  // namespace gcs::ray
