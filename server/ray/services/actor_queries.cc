#include "server/ray/services/actor_queries.h"

#include "server/entities/common/names.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/records.h"
#include "server/ray/pubsub/channels.h"
#include "server/schema/actors.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kActors;

absl::Status Get(Context& context, const wire::GetActorInfoRequest& request,
                 wire::GetActorInfoReply& reply) {
  GCS_ASSIGN_OR_RETURN(const auto actor, FindOfRay(context, kActors, kActorId, request.actor_id()));
  if (actor) *reply.mutable_actor_table_data() = ToRay(context.durable().views(), *actor);
  return absl::OkStatus();
}

absl::Status GetByName(Context& context, const wire::GetNamedActorInfoRequest& request,
                       wire::GetNamedActorInfoReply& reply) {
  const state::Row row =
      control::FindNamed(context, control::kActors, request.ray_namespace(), request.name());
  if (!IsOfRay(row)) return NotFound("Actor with name '", request.name(), "' was not found.");
  const v1::Actor actor = kActors.Decode(row);
  *reply.mutable_actor_table_data() = ToRay(context.durable().views(), actor);
  *reply.mutable_task_spec() = SpecOf(context.durable(), actor);
  return absl::OkStatus();
}

absl::Status ListNames(Context& context, const wire::ListNamedActorsRequest& request,
                       wire::ListNamedActorsReply& reply) {
  const state::Selector named{.table = &kActors,
                              .index_keys = {state::IndexPrefix(control::kByName)}};
  context.txn.Scan(named, "", [&](const state::Row& row, absl::string_view /*position*/) {
    const v1::Actor actor = kActors.Decode(row);
    if (IsOfRay(row) && actor.state() != v1::ACTOR_STATE_DEAD &&
        (request.all_namespaces() || actor.namespace_() == request.ray_namespace())) {
      wire::NamedActorInfo& info = *reply.add_named_actors_list();
      info.set_name(actor.name());
      info.set_ray_namespace(actor.namespace_());
    }
    return true;
  });
  return absl::OkStatus();
}

absl::Status GetAll(Context& context, const wire::GetAllActorInfoRequest& request,
                    wire::GetAllActorInfoReply& reply) {
  const wire::GetAllActorInfoRequest::Filters& filters = request.filters();
  GCS_RETURN_IF_ERROR(ReadId(kActorId, filters.actor_id()).status());
  GCS_RETURN_IF_ERROR(ReadId(kJobId, filters.job_id()).status());
  const std::string state = control::StateValue(FromRay(filters.state()));
  const auto matches = [&filters, state](const state::Row& row) {
    return (!filters.has_actor_id() || filters.actor_id() == row.key()) &&
           (!filters.has_job_id() || HasIndexKey(row, control::kByJob, filters.job_id())) &&
           (!filters.has_state() || HasIndexKey(row, control::kByState, state));
  };
  const auto add = [&reply](const state::Views& views, const state::Row& row) {
    *reply.add_actor_table_data() = ToRay(views, kActors.Decode(row));
  };
  // A cause of death quotes these.
  context.txn.DependOn(context.durable().changed_at(control::kWorkers));
  context.txn.DependOn(context.durable().changed_at(control::kNodes));
  ListManyOfRay(context, kActors, request.limit(), matches, add, TallyIn(reply));
  return absl::OkStatus();
}

}  // namespace

void AddActorQueryRoutes(Routes& routes) {
  routes.Add(kRead, Get);
  routes.Add(kRead, GetByName);
  routes.Add(kRead, ListNames);
  routes.Add(kRead, GetAll);
}

}  // namespace gcs::ray
