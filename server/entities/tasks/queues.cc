#include "server/entities/tasks/queues.h"

#include "absl/strings/match.h"
#include "server/entities/common/checks.h"
#include "server/entities/tasks/leases.h"
#include "server/schema/jobs.h"
#include "server/schema/tasks.h"

namespace gcs::control {
namespace {

constexpr uint32_t kMaxTasksPerClaim = 100;
constexpr int64_t kMaxWaitMs = 60'000;
constexpr uint32_t kDefaultMaxExpiredLeases = 10;

absl::string_view WithoutPlace(absl::string_view index_key) {
  return index_key.substr(0, index_key.size() - kQueuePlaceBytes);
}

// What the queue's entries in the index start with.
std::string QueueOf(const v1::ClaimTasksRequest& request) {
  const std::string name = QueueName(request.namespace_(), request.queue(), request.job_id());
  return std::string(
      WithoutPlace(state::IndexKey(kQueued, name + std::string(kQueuePlaceBytes, 0))));
}

std::vector<std::string> FirstIds(const state::Database& durable, absl::string_view queue,
                                  size_t limit) {
  std::vector<std::string> ids;
  for (auto at = durable.view(kTasks).index.Seek(queue);
       ids.size() < limit && at.valid() && absl::StartsWith(at.row().key(), queue); at.Next()) {
    ids.emplace_back(at.row().key().substr(queue.size() + kQueuePlaceBytes));
  }
  return ids;
}

absl::Status Check(Context& context, const v1::ClaimTasksRequest& request) {
  GCS_RETURN_IF_ERROR(CheckTerm("the lease's term", request.term_ms()));
  GCS_RETURN_IF_ERROR(CheckName("the namespace", request.namespace_()));
  GCS_RETURN_IF_ERROR(CheckName("the queue", request.queue()));
  if (request.limit() > kMaxTasksPerClaim) {
    return Invalid("a claim takes up to ", kMaxTasksPerClaim, " tasks, not ", request.limit());
  }
  if (request.wait_ms() < 0 || request.wait_ms() > kMaxWaitMs) {
    return Invalid("a claim waits for 0 to ", kMaxWaitMs, " ms, not ", request.wait_ms());
  }
  if (!request.job_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kJobs, "job", request.job_id()));
  }
  return CheckLessee(context, request.node_id());
}

absl::Status Claim(WaitingClaims& waiting, Context& context, const v1::ClaimTasksRequest& request,
                   v1::ClaimTasksReply& reply) {
  GCS_RETURN_IF_ERROR(Check(context, request));
  std::string queue = QueueOf(request);
  for (const std::string& id : FirstIds(context.durable(), queue, std::max(request.limit(), 1U))) {
    if (context.txn.full()) break;
    v1::Task& task = *reply.add_tasks();
    kTasks.Decode(context.txn.Find(kTasks, id), task);
    if (!task.has_max_expired_leases()) task.set_max_expired_leases(kDefaultMaxExpiredLeases);
    GrantLease(context, task, request.node_id(), request.term_ms(), *reply.add_leases());
  }
  reply.set_waited_ms(absl::ToInt64Milliseconds(context.waited));
  if (!reply.tasks().empty()) return absl::OkStatus();

  // The queue may be empty only through a claim that is not stored yet.
  context.txn.DependOn(context.durable().changed_at(kTasks));
  if (const absl::Duration left = absl::Milliseconds(request.wait_ms()) - context.waited;
      left > absl::ZeroDuration()) {
    context.Park(std::bind_front(&WaitingClaims::Add, &waiting, std::move(queue)), left);
  }
  return absl::OkStatus();
}

}  // namespace

WaitingClaims::WaitingClaims(EventLoop& loop, state::Database& durable)
    : durable_(durable), wake_(loop, [this] { WakeSome(); }) {
  durable.ObserveApplied(kTasks, [this](const state::Change& change) { OnTask(change); });
}

Handle WaitingClaims::Add(const std::string& queue, Work wake) {
  const auto added = waiting_.emplace(std::pair(queue, ++added_), std::move(wake)).first;
  return Handle([this, key = added->first] { waiting_.erase(key); });
}

void WaitingClaims::OnTask(const state::Change& change) {
  if (waiting_.empty()) return;
  for (const absl::string_view index_key : change.after.index_keys()) {
    if (state::IndexOf(index_key) != kQueued) continue;
    refilled_.emplace(WithoutPlace(index_key));
    wake_.FireSoon();
  }
}

void WaitingClaims::WakeSome() {
  for (const std::string& queue : std::exchange(refilled_, {})) {
    for (auto first = waiting_.lower_bound({queue, 0});
         first != waiting_.end() && first->first.first == queue &&
         !FirstIds(durable_, queue, 1).empty();
         first = waiting_.lower_bound({queue, 0})) {
      waiting_.extract(first).mapped()();
    }
  }
}

void AddTaskQueueRules(Rules& rules, WaitingClaims& waiting) {
  rules.AddAllWith(waiting, Claim);
  // So that it is never a large request, which could not be parked.
  rules.Limit<v1::ClaimTasksRequest>({kMaxMessageBytes});
}

}  // namespace gcs::control
