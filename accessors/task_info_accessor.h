#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "gcs/v1/task.pb.h"
#include "subscription.h"
#include "term.h"

namespace gcs {

// What is left unset stays as it is.
struct TaskUpdate {
  v1::TaskState state = v1::TASK_STATE_UNSPECIFIED;
  // Needed while the task is leased, except to cancel it. An old token is refused.
  uint64_t lease_token = 0;
  // For a task that runs without a lease.
  std::string node_id{};
  std::optional<std::string> result{};
  std::optional<std::string> error{};
  std::optional<std::string> payload{};
  Revision if_revision = 0;
};

// An empty field matches every task.
struct TaskFilter {
  std::string job_id{};
  std::string node_id{};
  v1::TaskState state = v1::TASK_STATE_UNSPECIFIED;
};

struct ClaimOptions {
  // A live node that is not draining.
  std::string node_id;
  // Those of the tasks. The empty ones are like any other.
  std::string name_space{};
  std::string queue{};
  // If set, only this job's tasks.
  std::string job_id{};
  // The most tasks wanted, up to 100.
  uint32_t limit = 1;
  // How long to wait for the first. It adds to the call's deadline.
  absl::Duration wait = absl::InfiniteDuration();
  // How long after the claimer has fallen silent a task goes to another.
  absl::Duration term = absl::Seconds(10);
};

struct ClaimedTask {
  v1::Task task;
  // For TaskUpdate::lease_token.
  uint64_t lease_token = 0;
  // Keep it until the task is finished or released. Without it the lease expires.
  Term term;
};

struct TaskEventsFilter {
  std::string task_id{};
  std::string job_id{};
  std::string actor_id{};
  std::string node_id{};
  std::string name{};
  v1::TaskState state = v1::TASK_STATE_UNSPECIFIED;
};

struct TaskEventsPage : Page<v1::TaskEvents> {
  // How many attempts the server has dropped to stay within its limit.
  uint64_t evicted = 0;
};

// Tasks, their leases and their events.
//
//   PENDING <-> RUNNING -> FINISHED;  PENDING or RUNNING -> FAILED or CANCELLED
class TaskInfoAccessor {
 public:
  virtual ~TaskInfoAccessor() = default;

  // The task starts as PENDING. ALREADY_EXISTS for a known id.
  virtual void AsyncAdd(v1::Task task, Callback<Revision> done) = 0;
  virtual void AsyncGet(std::string task_id, Callback<v1::Task> done) = 0;
  // FAILED_PRECONDITION for a move that the diagram lacks, or for a missing or old token.
  virtual void AsyncUpdate(std::string task_id, TaskUpdate update, Callback<Revision> done) = 0;
  // Deletes up to 256 tasks at one instant, and yields how many existed. `if_revisions` is empty or
  // has one for each id.
  virtual void AsyncDelete(std::vector<std::string> task_ids, std::vector<Revision> if_revisions,
                           Callback<uint64_t> done) = 0;
  void AsyncDelete(std::vector<std::string> task_ids, Callback<uint64_t> done) {
    AsyncDelete(std::move(task_ids), {}, std::move(done));
  }
  virtual void AsyncList(TaskFilter filter, PageOptions page, Callback<Page<v1::Task>> done) = 0;

  // The task need not exist yet.
  virtual Subscription AsyncSubscribe(std::string task_id, SubscribeOptions options,
                                      ChangeCallback<v1::Task> on_change, StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string task_id, ChangeCallback<v1::Task> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(task_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(TaskFilter filter, SubscribeOptions options,
                                         ChangeCallback<v1::Task> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(TaskFilter filter, ChangeCallback<v1::Task> on_change,
                                 StatusCallback done) {
    return AsyncSubscribeAll(std::move(filter), {}, std::move(on_change), std::move(done));
  }
  Subscription AsyncSubscribeAll(ChangeCallback<v1::Task> on_change, StatusCallback done) {
    return AsyncSubscribeAll({}, std::move(on_change), std::move(done));
  }
  // Cancels every subscription that this client made to the task with AsyncSubscribe.
  virtual void AsyncUnsubscribe(std::string task_id, StatusCallback done) = 0;

  // Leases the first PENDING tasks of a queue, by priority and then age, and renews the leases. It
  // yields none if the wait has passed. The client's later calls overtake one that waits.
  virtual void AsyncClaim(ClaimOptions /*options*/, Callback<std::vector<ClaimedTask>> done) {
    NotImplemented("AsyncClaim", done);
  }

  // Makes a PENDING task RUNNING on the node. It is PENDING again if the lease is not renewed
  // within `term`, is released, or the node dies. ALREADY_EXISTS while another lease holds.
  virtual void AsyncAddTaskLease(std::string task_id, std::string node_id, absl::Duration term,
                                 Revision if_revision, Callback<v1::TaskLease> done) = 0;
  void AsyncAddTaskLease(std::string task_id, std::string node_id, absl::Duration term,
                         Callback<v1::TaskLease> done) {
    AsyncAddTaskLease(std::move(task_id), std::move(node_id), term, {}, std::move(done));
  }
  // These two fail with FAILED_PRECONDITION once the token no longer holds.
  virtual void AsyncRenewTaskLease(std::string task_id, uint64_t token, StatusCallback done) = 0;
  virtual void AsyncReleaseTaskLease(std::string task_id, uint64_t token, StatusCallback done) = 0;
  // NOT_FOUND if no lease holds.
  virtual void AsyncGetTaskLease(std::string task_id, Callback<v1::TaskLease> done) = 0;
  // A grant is a kPut and the end of a lease a kDelete. Renewals are not shown.
  virtual Subscription AsyncSubscribeTaskLease(std::string task_id, SubscribeOptions options,
                                               ChangeCallback<v1::TaskLease> on_change,
                                               StatusCallback done) = 0;
  Subscription AsyncSubscribeTaskLease(std::string task_id, ChangeCallback<v1::TaskLease> on_change,
                                       StatusCallback done) {
    return AsyncSubscribeTaskLease(std::move(task_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAllTaskLeases(SubscribeOptions options,
                                                   ChangeCallback<v1::TaskLease> on_change,
                                                   StatusCallback done) = 0;
  Subscription AsyncSubscribeAllTaskLeases(ChangeCallback<v1::TaskLease> on_change,
                                           StatusCallback done) {
    return AsyncSubscribeAllTaskLeases({}, std::move(on_change), std::move(done));
  }

  // Starts attempt number `attempt`, which is one more than the task's: the task is PENDING again,
  // without result or lease. One caller wins, and the others get ALREADY_EXISTS.
  virtual void AttemptTaskReconstruction(std::string task_id, uint64_t attempt,
                                         Revision if_revision, Callback<Revision> done) = 0;
  void AttemptTaskReconstruction(std::string task_id, uint64_t attempt, Callback<Revision> done) {
    AttemptTaskReconstruction(std::move(task_id), attempt, {}, std::move(done));
  }

  // Merges events and profile spans into the records of up to 1,024 attempts. The server keeps them
  // in memory only.
  virtual void AsyncAddEvents(std::vector<v1::TaskEvents> attempts, StatusCallback done) = 0;
  virtual void AsyncListEvents(TaskEventsFilter filter, PageOptions page,
                               Callback<TaskEventsPage> done) = 0;
  // Why an attempt of a Ray task has no node. Nothing if it waits for none.
  virtual void AsyncExplain(std::string /*task_id*/, uint64_t /*attempt*/,
                            Callback<std::vector<v1::WaitReason>> done) {
    NotImplemented("AsyncExplain", done);
  }
};

}  // namespace gcs
