#include "server/entities/tasks/tasks.h"

#include "proto/enums.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/filters.h"
#include "server/entities/common/paging.h"
#include "server/entities/tasks/leases.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"

namespace gcs::control {
namespace {

constexpr int kMaxTasksPerDelete = 256;

std::string Name(v1::TaskState state) { return ShortName(v1::TaskState_descriptor(), state); }

absl::Status CheckJob(Context& context, const v1::Task& task) {
  if (task.job_id().empty()) return absl::OkStatus();
  return RequireLive(context.txn, kJobs, "job", task.job_id());
}

void StartAttempt(Context& context, v1::Task& task, uint64_t attempt) {
  task.set_attempt(attempt);
  task.clear_result();
  task.clear_error();
  task.clear_end_time_ms();
  task.clear_expired_leases();
  SetTaskState(context, task, v1::TASK_STATE_PENDING);
}

absl::Status Add(Context& context, const v1::AddTaskRequest& request, v1::AddTaskReply& reply) {
  v1::Task task = request.task();
  GCS_RETURN_IF_ERROR(RequireNew(context.txn, kTasks, "task", task.id()));
  GCS_RETURN_IF_ERROR(
      CheckOptionalIds({{"parent task", task.parent_task_id()}, {"actor", task.actor_id()}}));
  GCS_RETURN_IF_ERROR(CheckJob(context, task));
  GCS_RETURN_IF_ERROR(CheckName("the namespace", task.namespace_()));
  GCS_RETURN_IF_ERROR(CheckName("the queue", task.queue()));
  task.set_add_time_ms(context.now_ms);
  task.set_add_revision(context.txn.revision());
  task.clear_state();
  StartAttempt(context, task, 0);
  reply.set_revision(context.txn.revision());
  // As PutChecked, but a task holds no other messages, so the slow walk over its fields is spared.
  v1::Task::GetReflection()->MutableUnknownFields(&task)->Clear();
  return CheckSize("the task", context.txn.Put(kTasks, task.id(), task), kMaxRecordBytes);
}

absl::Status Get(Context& context, const v1::GetTaskRequest& request, v1::GetTaskReply& reply) {
  return Require(context.txn, kTasks, "task", request.task_id(), *reply.mutable_task());
}

// Returns whether the task is leased.
absl::StatusOr<bool> CheckAuthority(Context& context, const v1::UpdateTaskRequest& request) {
  if (request.lease_token() != 0) {
    GCS_RETURN_IF_ERROR(CheckLeaseToken(context, request.task_id(), request.lease_token()));
    return true;
  }
  const auto lease = context.txn.Get(kTaskLeases, request.task_id());
  if (!lease || request.state() == v1::TASK_STATE_CANCELLED) return lease.has_value();
  // Also if the holder has just died: the task is about to be PENDING again.
  return FailedPrecondition("task ", Quoted(request.task_id()), " is leased to node ",
                            Quoted(lease->node_id()), "; pass the lease's token");
}

absl::Status Update(Context& context, const v1::UpdateTaskRequest& request,
                    v1::UpdateTaskReply& reply) {
  GCS_RETURN_IF_ERROR(CheckEnum("the state", request.state(), v1::TaskState_IsValid));
  v1::Task task;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kTasks, "task", request.task_id(), task, request.if_revision()));
  GCS_ASSIGN_OR_RETURN(const bool leased, CheckAuthority(context, request));
  const v1::TaskState from = task.state();
  const v1::TaskState to = request.state() == v1::TASK_STATE_UNSPECIFIED ? from : request.state();
  if (HasEnded(from) || (from == v1::TASK_STATE_PENDING && to == v1::TASK_STATE_FINISHED)) {
    return FailedPrecondition("task ", Quoted(task.id()), " cannot go from ", Name(from), " to ",
                              Name(to));
  }
  if (!request.node_id().empty() && request.node_id() != task.node_id()) {
    if (leased || to != v1::TASK_STATE_RUNNING) {
      return Invalid("a node can be set only for a task that is to be RUNNING without a lease");
    }
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", request.node_id()));
    task.set_node_id(request.node_id());
  }
  SetTaskState(context, task, to);
  if (request.has_result()) task.set_result(request.result());
  if (request.has_error()) task.set_error(request.error());
  if (request.has_payload()) task.set_payload(request.payload());
  reply.set_revision(context.txn.revision());
  const size_t size = context.txn.Put(kTasks, task.id(), task);
  const bool adds = request.has_result() || request.has_error() || request.has_payload();
  return adds ? CheckSize("the task", size, kMaxRecordBytes) : absl::OkStatus();
}

absl::Status Delete(Context& context, const v1::DeleteTasksRequest& request,
                    v1::DeleteTasksReply& reply) {
  const int count = request.task_ids_size();

  if (!request.if_revisions().empty() && request.if_revisions_size() != count) {
    return Invalid("there are ", count, " ids but ", request.if_revisions_size(), " revisions");
  }
  for (int i = 0; i < count; ++i) {
    const std::string& id = request.task_ids(i);
    GCS_RETURN_IF_ERROR(CheckId("task", id));
    const state::Row row = context.txn.Find(kTasks, id);
    if (!request.if_revisions().empty()) {
      GCS_RETURN_IF_ERROR(
          CheckRevision("task", id, row ? row.revision() : 0, request.if_revisions(i)));
    }
    if (!row) continue;
    context.txn.Erase(kTaskLeases, id);
    context.txn.Erase(kTasks, id);
    reply.set_deleted(reply.deleted() + 1);
  }
  return absl::OkStatus();
}

absl::Status AttemptReconstruction(Context& context,
                                   const v1::AttemptTaskReconstructionRequest& request,
                                   v1::AttemptTaskReconstructionReply& reply) {
  if (request.attempt() == 0) return Invalid("attempt 0 is the task's first run; start at 1");
  v1::Task task;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kTasks, "task", request.task_id(), task, request.if_revision()));
  if (request.attempt() <= task.attempt()) {
    return AlreadyExists("attempt ", request.attempt(), " of task ", Quoted(task.id()),
                         " was won by another caller");
  }
  if (request.attempt() != task.attempt() + 1) {
    return FailedPrecondition("the next attempt of task ", Quoted(task.id()), " is ",
                              task.attempt() + 1, ", not ", request.attempt());
  }
  if (task.state() == v1::TASK_STATE_CANCELLED) {
    return FailedPrecondition("task ", Quoted(task.id()), " was cancelled");
  }
  GCS_RETURN_IF_ERROR(CheckJob(context, task));
  StartAttempt(context, task, request.attempt());
  context.txn.Put(kTasks, task.id(), task);
  reply.set_revision(task.revision());
  return absl::OkStatus();
}

absl::Status List(Context& context, const v1::ListTasksRequest& request,
                  v1::ListTasksReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Selector selector, Select(kTasks, request.filter()));
  return ListRecords(context.txn, kTasks, selector, request.page(), *reply.mutable_page(),
                     *reply.mutable_tasks());
}

FeedOrError Watch(Context& context, const v1::WatchTasksRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("task", request.task_id()));
  GCS_ASSIGN_OR_RETURN(state::Selector selector, Select(kTasks, request.filter()));
  return context.Watch(selector.Only(request.task_id()), ResumeFrom(request));
}

}  // namespace

void AddTaskRules(Rules& rules) {
  rules.AddAll(Add, Get, Update, Delete, AttemptReconstruction, List, Watch);
  rules.Limit<v1::DeleteTasksRequest>(
      {.counts = {{v1::DeleteTasksRequest::kTaskIdsFieldNumber, kMaxTasksPerDelete}}});
  rules.Hint<v1::AddTaskRequest>(kTasks,
                                 [](auto& request, auto& key) { key = request.task().id(); });
  const auto find_key = [](const auto& request, std::string& key) { key = request.task_id(); };
  rules.Hint<v1::GetTaskRequest>(kTasks, find_key);
  rules.Hint<v1::UpdateTaskRequest>(kTasks, find_key);
}

void SetTaskState(Context& context, v1::Task& task, v1::TaskState state) {
  if (state == task.state()) return;
  if (task.state() == v1::TASK_STATE_RUNNING) context.txn.Erase(kTaskLeases, task.id());
  task.set_state(state);
  if (state == v1::TASK_STATE_PENDING) {
    task.clear_node_id();
    task.clear_start_time_ms();
  } else if (state == v1::TASK_STATE_RUNNING) {
    task.set_start_time_ms(context.now_ms);
  } else {
    task.set_end_time_ms(context.now_ms);
  }
}

void Interrupt(Context& context, v1::Task& task) {
  if (context.txn.Find(kTaskLeases, task.id())) task.set_expired_leases(task.expired_leases() + 1);
  if (!task.has_max_expired_leases() || task.expired_leases() <= task.max_expired_leases()) {
    return SetTaskState(context, task, v1::TASK_STATE_PENDING);
  }
  SetTaskState(context, task, v1::TASK_STATE_FAILED);
  task.set_error(absl::StrCat(task.expired_leases(),
                              " of its leases have expired, the last on node ",
                              Quoted(task.node_id())));
}

void RequeueTaskOfDeadNode(Context& context, absl::string_view /*node_id*/,
                           const state::Row& task) {
  if (!IsLive(task)) return;
  v1::Task record = kTasks.Decode(task);
  Interrupt(context, record);
  context.txn.Put(kTasks, record.id(), record);
}

void CancelTaskOfFinishedJob(Context& context, absl::string_view /*job_id*/,
                             const state::Row& task) {
  if (!IsLive(task)) return;
  v1::Task record = kTasks.Decode(task);
  SetTaskState(context, record, v1::TASK_STATE_CANCELLED);
  record.set_error("its job finished");
  context.txn.Put(kTasks, record.id(), record);
}

}  // namespace gcs::control
