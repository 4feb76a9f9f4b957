#include "accessors/task_info_accessor.h"
#include "client/remote/claims.h"
#include "client/remote/filter.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

std::string Topic(const std::string& task_id) { return "tasks/" + task_id; }

class RemoteTasks final : public TaskInfoAccessor {
 public:
  explicit RemoteTasks(Stub stub) : stub_(std::move(stub)) {}

  void AsyncAdd(v1::Task task, Callback<Revision> done) override {
    const bool needs_api_2 = !task.namespace_().empty() || !task.queue().empty() ||
                             task.priority() != 0 || task.has_max_expired_leases();
    v1::AddTaskRequest request;
    *request.mutable_task() = std::move(task);
    stub_.NeedingApi2(needs_api_2).Write<v1::AddTaskReply>(request, std::move(done));
  }

  void AsyncGet(std::string task_id, Callback<v1::Task> done) override {
    v1::GetTaskRequest request;
    request.set_task_id(std::move(task_id));
    stub_.Get(request, &v1::GetTaskReply::mutable_task, std::move(done));
  }

  void AsyncUpdate(std::string task_id, TaskUpdate update, Callback<Revision> done) override {
    if (update.state == v1::TASK_STATE_PENDING)
      EndClaim(stub_.engine(), task_id, update.lease_token);
    v1::UpdateTaskRequest request;
    request.set_task_id(std::move(task_id));
    request.set_state(update.state);
    request.set_lease_token(update.lease_token);
    request.set_node_id(std::move(update.node_id));
    if (update.result) request.set_result(*std::move(update.result));
    if (update.error) request.set_error(*std::move(update.error));
    if (update.payload) request.set_payload(*std::move(update.payload));
    request.set_if_revision(update.if_revision);
    stub_.Write<v1::UpdateTaskReply>(request, std::move(done));
  }

  void AsyncDelete(std::vector<std::string> task_ids, std::vector<Revision> if_revisions,
                   Callback<uint64_t> done) override {
    v1::DeleteTasksRequest request;
    for (std::string& task_id : task_ids) request.add_task_ids(std::move(task_id));
    request.mutable_if_revisions()->Add(if_revisions.begin(), if_revisions.end());
    stub_.Send<v1::DeleteTasksReply>(request, std::move(done), &v1::DeleteTasksReply::deleted);
  }

  void AsyncList(TaskFilter filter, PageOptions page, Callback<Page<v1::Task>> done) override {
    v1::ListTasksRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    stub_.List(std::move(request), std::move(page), &v1::ListTasksReply::mutable_tasks,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string task_id, SubscribeOptions options,
                              ChangeCallback<v1::Task> on_change, StatusCallback done) override {
    if (task_id.empty()) return stub_.RefuseEmptyId("task", std::move(done));
    v1::WatchTasksRequest request;
    request.set_task_id(task_id);
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done), Topic(task_id));
  }

  Subscription AsyncSubscribeAll(TaskFilter filter, SubscribeOptions options,
                                 ChangeCallback<v1::Task> on_change, StatusCallback done) override {
    v1::WatchTasksRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  void AsyncUnsubscribe(std::string task_id, StatusCallback done) override {
    stub_.engine().CancelTopic(Topic(task_id), std::move(done));
  }

  void AsyncClaim(ClaimOptions options, Callback<std::vector<ClaimedTask>> done) override {
    ClaimTasks(stub_, std::move(options), std::move(done));
  }

  void AsyncAddTaskLease(std::string task_id, std::string node_id, absl::Duration term,
                         Revision if_revision, Callback<v1::TaskLease> done) override {
    v1::AddTaskLeaseRequest request;
    request.set_task_id(std::move(task_id));
    request.set_node_id(std::move(node_id));
    request.set_term_ms(absl::ToInt64Milliseconds(term));
    request.set_if_revision(if_revision);
    stub_.Get(request, &v1::AddTaskLeaseReply::mutable_lease, std::move(done));
  }

  void AsyncRenewTaskLease(std::string task_id, uint64_t token, StatusCallback done) override {
    v1::RenewTaskLeaseRequest request;
    request.set_task_id(std::move(task_id));
    request.set_token(token);
    stub_.Send(request, std::move(done));
  }

  void AsyncReleaseTaskLease(std::string task_id, uint64_t token, StatusCallback done) override {
    EndClaim(stub_.engine(), task_id, token);
    v1::ReleaseTaskLeaseRequest request;
    request.set_task_id(std::move(task_id));
    request.set_token(token);
    stub_.Send(request, std::move(done));
  }

  void AsyncGetTaskLease(std::string task_id, Callback<v1::TaskLease> done) override {
    v1::GetTaskLeaseRequest request;
    request.set_task_id(std::move(task_id));
    stub_.Get(request, &v1::GetTaskLeaseReply::mutable_lease, std::move(done));
  }

  Subscription AsyncSubscribeTaskLease(std::string task_id, SubscribeOptions options,
                                       ChangeCallback<v1::TaskLease> on_change,
                                       StatusCallback done) override {
    if (task_id.empty()) return stub_.RefuseEmptyId("task", std::move(done));
    v1::WatchTaskLeasesRequest request;
    request.set_task_id(std::move(task_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  Subscription AsyncSubscribeAllTaskLeases(SubscribeOptions options,
                                           ChangeCallback<v1::TaskLease> on_change,
                                           StatusCallback done) override {
    return stub_.Subscribe(v1::WatchTaskLeasesRequest(), std::move(options), std::move(on_change),
                           std::move(done));
  }

  void AttemptTaskReconstruction(std::string task_id, uint64_t attempt, Revision if_revision,
                                 Callback<Revision> done) override {
    v1::AttemptTaskReconstructionRequest request;
    request.set_task_id(std::move(task_id));
    request.set_attempt(attempt);
    request.set_if_revision(if_revision);
    stub_.Write<v1::AttemptTaskReconstructionReply>(request, std::move(done));
  }

  void AsyncAddEvents(std::vector<v1::TaskEvents> attempts, StatusCallback done) override {
    v1::AddTaskEventsRequest request;
    for (v1::TaskEvents& attempt : attempts) *request.add_attempts() = std::move(attempt);
    stub_.Send(request, std::move(done));
  }

  void AsyncExplain(std::string task_id, uint64_t attempt,
                    Callback<std::vector<v1::WaitReason>> done) override {
    v1::ExplainTaskRequest request;
    request.set_task_id(std::move(task_id));
    request.set_attempt(attempt);
    stub_.Send<v1::ExplainTaskReply>(request, std::move(done), [](auto& reply) {
      return Stub::ToVector(*reply.mutable_reasons());
    });
  }

  void AsyncListEvents(TaskEventsFilter filter, PageOptions page,
                       Callback<TaskEventsPage> done) override {
    v1::ListTaskEventsRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    Stub::SetPage(std::move(page), request);
    stub_.Send<v1::ListTaskEventsReply>(
        request, std::move(done), [](v1::ListTaskEventsReply& reply) {
          return TaskEventsPage{Stub::ToPage(*reply.mutable_attempts(), reply.page()),
                                reply.evicted()};
        });
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<TaskInfoAccessor> MakeTasks(const Stub& stub) {
  return std::make_shared<RemoteTasks>(stub);
}

}  // namespace gcs::client
