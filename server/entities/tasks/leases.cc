#include "server/entities/tasks/leases.h"

#include "proto/enums.h"
#include "server/entities/common/checks.h"
#include "server/entities/nodes/nodes.h"
#include "server/entities/tasks/tasks.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"

namespace gcs::control {
namespace {

// A dead node's leases are void at once, before the clean-up reaches them.
std::optional<v1::TaskLease> CurrentLease(Context& context, absl::string_view task_id) {
  auto lease = context.txn.Get(kTaskLeases, task_id);
  if (lease && !IsLive(context.txn, kNodes, lease->node_id())) lease.reset();
  return lease;
}

absl::Status Add(Context& context, const v1::AddTaskLeaseRequest& request,
                 v1::AddTaskLeaseReply& reply) {
  GCS_RETURN_IF_ERROR(CheckTerm("the lease's term", request.term_ms()));
  v1::Task task;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kTasks, "task", request.task_id(), task, request.if_revision()));
  GCS_RETURN_IF_ERROR(CheckLessee(context, request.node_id()));
  if (const auto held = CurrentLease(context, task.id())) {
    return AlreadyExists("task ", Quoted(task.id()), " is leased to node ",
                         Quoted(held->node_id()));
  }
  if (task.state() == v1::TASK_STATE_RUNNING && !task.node_id().empty() &&
      !IsLive(context.txn, kNodes, task.node_id())) {
    Interrupt(context, task);
  }
  if (task.state() != v1::TASK_STATE_PENDING) {
    return FailedPrecondition("task ", Quoted(task.id()), " is ",
                              ShortName(v1::TaskState_descriptor(), task.state()));
  }
  GrantLease(context, task, request.node_id(), request.term_ms(), *reply.mutable_lease());
  return absl::OkStatus();
}

absl::Status Renew(Context& context, const v1::RenewTaskLeaseRequest& request,
                   v1::RenewTaskLeaseReply& /*reply*/) {
  GCS_RETURN_IF_ERROR(CheckLeaseToken(context, request.task_id(), request.token()));
  context.RenewDeadline(kTaskLeases, request.task_id());
  return absl::OkStatus();
}

absl::Status Release(Context& context, const v1::ReleaseTaskLeaseRequest& request,
                     v1::ReleaseTaskLeaseReply& /*reply*/) {
  GCS_RETURN_IF_ERROR(CheckLeaseToken(context, request.task_id(), request.token()));
  v1::Task task = *context.txn.Get(kTasks, request.task_id());
  SetTaskState(context, task, v1::TASK_STATE_PENDING);
  context.txn.Put(kTasks, task.id(), task);
  return absl::OkStatus();
}

absl::Status Get(Context& context, const v1::GetTaskLeaseRequest& request,
                 v1::GetTaskLeaseReply& reply) {
  GCS_RETURN_IF_ERROR(CheckId("task", request.task_id()));
  auto lease = CurrentLease(context, request.task_id());
  if (!lease) return NotFound("task ", Quoted(request.task_id()), " has no lease");
  *reply.mutable_lease() = *std::move(lease);
  return absl::OkStatus();
}

FeedOrError Watch(Context& context, const v1::WatchTaskLeasesRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("task", request.task_id()));
  return context.Watch(state::Selector{&kTaskLeases}.Only(request.task_id()), ResumeFrom(request));
}

}  // namespace

void AddTaskLeaseRules(Rules& rules) { rules.AddAll(Add, Renew, Release, Get, Watch); }

void TrackLeaseDeadlines(state::Database& durable, Deadlines& deadlines) {
  durable.ObserveApplied(kTaskLeases, [&deadlines](const state::Change& change) {
    if (!change.after) {
      deadlines.Disarm(kTaskLeasesTable, change.key());
      return;
    }
    const absl::Duration term = absl::Milliseconds(kTaskLeases.Decode(change.after).term_ms());
    deadlines.Arm(kTaskLeasesTable, change.key(), term, change.revision);
  });
}

absl::Status CheckLessee(Context& context, absl::string_view node_id) {
  v1::Node node;
  GCS_RETURN_IF_ERROR(RequireLiveNode(context, node_id, 0, node));
  if (!node.has_drain()) return absl::OkStatus();
  return FailedPrecondition("node ", Quoted(node_id), " is draining");
}

void GrantLease(Context& context, v1::Task& task, const std::string& node_id, int64_t term_ms,
                v1::TaskLease& lease) {
  SetTaskState(context, task, v1::TASK_STATE_RUNNING);
  task.set_node_id(node_id);
  context.txn.Put(kTasks, task.id(), task);
  lease.set_task_id(task.id());
  lease.set_node_id(node_id);
  lease.set_token(context.txn.revision());
  lease.set_term_ms(term_ms);
  lease.set_grant_time_ms(context.now_ms);
  lease.set_namespace_(task.namespace_());
  context.txn.Put(kTaskLeases, task.id(), lease);
}

void ExpireLease(Context& context, absl::string_view task_id) {
  v1::Task task = *context.txn.Get(kTasks, task_id);
  Interrupt(context, task);
  context.txn.Put(kTasks, task.id(), task);
}

absl::Status CheckLeaseToken(Context& context, absl::string_view task_id, uint64_t token) {
  GCS_RETURN_IF_ERROR(CheckId("task", task_id));
  const auto lease = CurrentLease(context, task_id);
  if (lease && lease->token() == token) return absl::OkStatus();
  return FailedPrecondition(
      "token ", token, " does not hold the lease of task ", Quoted(task_id),
      lease ? absl::StrCat(": token ", lease->token(), " does") : ": it has none");
}

}  // namespace gcs::control
