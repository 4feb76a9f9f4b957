#include "server/entities/actors/checkpoints.h"

#include "server/engine/large_values.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/schema/actors.h"

namespace gcs::control {
namespace {

std::string Key(absl::string_view actor_id, uint64_t checkpoint_id) {
  return Delimited(actor_id) + BigEndian(checkpoint_id);
}

state::Selector Of(absl::string_view actor_id) { return {&kActorCheckpoints, Delimited(actor_id)}; }

// Oldest first.
std::vector<state::Row> CheckpointsOf(Context& context, absl::string_view actor_id) {
  std::vector<state::Row> rows;
  context.txn.Scan(Of(actor_id), "", [&](const state::Row& row, absl::string_view /*position*/) {
    rows.push_back(row);
    return true;
  });
  return rows;
}

void Erase(Context& context, const state::Row& checkpoint) {
  EraseLargeValue(context, kActorCheckpoints, checkpoint.key());
  context.txn.Erase(kActorCheckpoints, checkpoint.key());
}

absl::Status Add(Context& context, const v1::AddActorCheckpointRequest& request,
                 v1::AddActorCheckpointReply& reply) {
  const std::string& data = request.data();
  GCS_RETURN_IF_ERROR(CheckSize("the checkpoint", data.size(), kMaxValueBytes));
  v1::Actor actor;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kActors, "actor", request.actor_id(), actor, request.if_revision()));
  if (actor.state() == v1::ACTOR_STATE_DEAD) {
    return FailedPrecondition("actor ", Quoted(actor.id()), " is dead");
  }
  if (request.has_if_num_restarts() && request.if_num_restarts() != actor.num_restarts()) {
    return Aborted("actor ", Quoted(actor.id()), " has restarted ", actor.num_restarts(),
                   " times, not ", request.if_num_restarts());
  }

  uint64_t bytes = actor.checkpoint_bytes() + data.size();
  const std::vector<state::Row> earlier = CheckpointsOf(context, actor.id());
  if (earlier.size() >= actor.max_checkpoints()) {
    bytes -= kActorCheckpoints.Decode(earlier.front()).data_size();
    Erase(context, earlier.front());
  }
  actor.set_checkpoint_bytes(bytes);
  context.txn.Put(kActors, actor.id(), actor);

  v1::ActorCheckpoint checkpoint;
  checkpoint.set_id(context.txn.revision());
  checkpoint.set_actor_id(actor.id());
  checkpoint.set_data_size(data.size());
  checkpoint.set_num_restarts(actor.num_restarts());
  checkpoint.set_time_ms(context.now_ms);
  const std::string key = Key(actor.id(), checkpoint.id());
  if (IsLarge(data.size())) {
    PutLargeValue(context, kActorCheckpoints, key, data);
  } else {
    checkpoint.set_data(data);
  }
  context.txn.Put(kActorCheckpoints, key, checkpoint);
  reply.set_checkpoint_id(checkpoint.id());
  return absl::OkStatus();
}

absl::Status Get(Context& context, const v1::GetActorCheckpointRequest& request,
                 v1::GetActorCheckpointReply& reply) {
  const std::string& actor_id = request.actor_id();
  GCS_RETURN_IF_ERROR(RequireRow(context.txn, kActors, "actor", actor_id).status());
  state::Row row;
  if (request.checkpoint_id() != 0) {
    row = context.txn.Find(kActorCheckpoints, Key(actor_id, request.checkpoint_id()));
  } else if (const auto all = CheckpointsOf(context, actor_id); !all.empty()) {
    row = all.back();
  }
  if (!row) {
    return NotFound("actor ", Quoted(actor_id), " has no checkpoint",
                    request.checkpoint_id() == 0 ? "" : absl::StrCat(" ", request.checkpoint_id()));
  }
  v1::ActorCheckpoint& checkpoint = *reply.mutable_checkpoint();
  kActorCheckpoints.Decode(row, checkpoint);
  if (!IsLarge(checkpoint.data_size())) return absl::OkStatus();
  return ReadLargeValue(context, kActorCheckpoints, row.key(), *checkpoint.mutable_data());
}

absl::Status List(Context& context, const v1::ListActorCheckpointsRequest& request,
                  v1::ListActorCheckpointsReply& reply) {
  GCS_RETURN_IF_ERROR(RequireRow(context.txn, kActors, "actor", request.actor_id()).status());
  GCS_RETURN_IF_ERROR(ListRecords(context.txn, kActorCheckpoints, Of(request.actor_id()),
                                  request.page(), *reply.mutable_page(),
                                  *reply.mutable_checkpoints()));
  for (v1::ActorCheckpoint& checkpoint : *reply.mutable_checkpoints()) checkpoint.clear_data();
  return absl::OkStatus();
}

}  // namespace

void AddActorCheckpointRules(Rules& rules) {
  rules.AddAll(Add, Get, List);
  rules.Limit<v1::AddActorCheckpointRequest>({kMaxRequestBytes});
}

void EraseCheckpoints(Context& context, absl::string_view actor_id) {
  for (const state::Row& checkpoint : CheckpointsOf(context, actor_id)) Erase(context, checkpoint);
}

}  // namespace gcs::control
