// A node that works through the cluster's tasks, one at a time. A task's payload is a number, and
// its result the square. There is no code here for a lost server: the client library sees to that.
//
//   task_node SERVER NAME

#include <condition_variable>
#include <iostream>
#include <mutex>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gcs/accessors/await.h"
#include "gcs/accessors/node_info_accessor.h"
#include "gcs/accessors/task_info_accessor.h"
#include "gcs/client/gcs_client.h"

namespace {

constexpr absl::Duration kLeaseTerm = absl::Seconds(5);
constexpr int kStepsPerTask = 3;
constexpr absl::Duration kStep = absl::Milliseconds(50);

// The ids of the pending tasks. The subscription's callbacks fill it, and the main thread drains
// it.
class Backlog {
 public:
  void Apply(const gcs::Change<gcs::v1::Task>& change) {
    const std::lock_guard lock(mutex_);
    if (change.type == gcs::ChangeType::kPut) ids_.insert(change.record.id());
    if (change.type == gcs::ChangeType::kDelete) ids_.erase(change.record.id());
    changed_.notify_one();
  }

  void PutBack(const std::string& id) {
    const std::lock_guard lock(mutex_);
    ids_.insert(id);
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  // Waits for a task. Nothing once it is closed.
  std::optional<std::string> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !ids_.empty(); });
    if (closed_) return std::nullopt;
    return std::move(ids_.extract(ids_.begin()).value());
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> ids_;
  bool closed_ = false;
};

void Report(const char* event, const std::string& task_id) {
  std::cout << absl::StrCat(event, " ", task_id, "\n") << std::flush;
}

// Fails if another node has the task, or takes it over.
absl::Status Run(gcs::TaskInfoAccessor& tasks, const std::string& id, const std::string& node_id) {
  const auto lease = gcs::Await<gcs::v1::TaskLease>(
      [&](auto done) { tasks.AsyncAddTaskLease(id, node_id, kLeaseTerm, done); });
  if (!lease.ok()) return lease.status();
  Report("leased", id);
  const auto task = gcs::Await<gcs::v1::Task>([&](auto done) { tasks.AsyncGet(id, done); });
  if (!task.ok()) return task.status();

  for (int step = 0; step < kStepsPerTask; ++step) {
    absl::SleepFor(kStep);  // Stands for the work.
    absl::Status renewed =
        gcs::Await([&](auto done) { tasks.AsyncRenewTaskLease(id, lease->token(), done); });
    if (!renewed.ok()) return renewed;
  }

  gcs::TaskUpdate update{.state = gcs::v1::TASK_STATE_FINISHED, .lease_token = lease->token()};
  if (int32_t number = 0; absl::SimpleAtoi(task->payload(), &number)) {
    update.result = absl::StrCat(int64_t{number} * number);
  } else {
    update.state = gcs::v1::TASK_STATE_FAILED;
    update.error = "the payload is not a number";
  }
  Report("computed", id);
  return gcs::Await<gcs::Revision>([&](auto done) { tasks.AsyncUpdate(id, update, done); })
      .status();
}

absl::Status Serve(const std::string& server, const std::string& name) {
  Backlog backlog;
  absl::Status death;
  const auto client = gcs::GcsClient::Connect({.address = server, .name = name});
  if (!client.ok()) return client.status();

  gcs::v1::Node node;
  node.set_id(name);
  (*node.mutable_total_resources())["CPU"] = 1;
  const auto on_dead = [&](absl::Status why) {
    death = std::move(why);
    backlog.Close();
  };
  const auto registered = gcs::Await<gcs::Revision>(
      [&](auto done) { (*client)->Nodes().RegisterSelf(node, on_dead, done); });
  if (!registered.ok()) return registered.status();

  gcs::TaskInfoAccessor& tasks = (*client)->Tasks();
  gcs::Subscription pending;
  absl::Status subscribed = gcs::Await([&](auto done) {
    pending = tasks.AsyncSubscribeAll(
        {.state = gcs::v1::TASK_STATE_PENDING}, [&](const auto& change) { backlog.Apply(change); },
        done);
  });
  if (!subscribed.ok()) return subscribed;

  while (const std::optional<std::string> id = backlog.Take()) {
    const absl::Status status = Run(tasks, *id, name);
    if (status.ok()) Report("accepted", *id);
    // After a long outage it may still be pending, and no change would say so again.
    if (absl::IsDeadlineExceeded(status) || absl::IsUnknown(status)) backlog.PutBack(*id);
  }
  return death;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: task_node SERVER NAME\n";
    return 2;
  }
  const absl::Status end = Serve(argv[1], argv[2]);
  std::cerr << argv[2] << ": " << end << "\n";
  return 1;
}
