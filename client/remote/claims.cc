#include "client/remote/claims.h"

#include "base/bytes.h"
#include "client/internal/terms.h"

namespace gcs::client {
namespace {

// A longer wait takes several calls, since the server keeps the results of a client's later writes
// for as long as one is open.
constexpr absl::Duration kLongestWait = absl::Seconds(10);

std::string Subject(const std::string& task_id, uint64_t token) {
  return absl::StrCat("lease ", token, " of task ", Printable(task_id));
}

std::vector<ClaimedTask> Keep(Engine& engine, v1::ClaimTasksReply& reply, absl::Duration called) {
  std::vector<ClaimedTask> claimed(std::min(reply.tasks_size(), reply.leases_size()));
  v1::RenewTaskLeaseRequest renew;
  for (int i = 0; i < std::ssize(claimed); ++i) {
    const v1::TaskLease& lease = reply.leases(i);
    renew.set_task_id(lease.task_id());
    renew.set_token(lease.token());
    const Term node = engine.heartbeats().TermOf(lease.node_id());
    const bool is_own_node = node.state() != TermState::kEnded;
    claimed[i] = {std::move(*reply.mutable_tasks(i)), lease.token(),
                  engine.terms().Start({Subject(lease.task_id(), lease.token()), CallFor(renew),
                                        absl::Milliseconds(lease.term_ms()),
                                        called + absl::Milliseconds(reply.waited_ms()), nullptr,
                                        is_own_node ? std::optional(node) : std::nullopt})};
  }
  return claimed;
}

}  // namespace

void EndClaim(Engine& engine, const std::string& task_id, uint64_t token) {
  engine.RunOnLoop([&engine, subject = Subject(task_id, token)] {
    engine.terms().End(subject, absl::CancelledError("the task was given back"));
  });
}

void ClaimTasks(const Stub& stub, ClaimOptions options, Callback<std::vector<ClaimedTask>> done) {
  const absl::Duration wait = std::clamp(options.wait, absl::ZeroDuration(), kLongestWait);
  v1::ClaimTasksRequest request;
  request.set_node_id(options.node_id);
  request.set_term_ms(absl::ToInt64Milliseconds(options.term));
  request.set_namespace_(options.name_space);
  request.set_queue(options.queue);
  request.set_job_id(options.job_id);
  request.set_limit(options.limit);
  request.set_wait_ms(absl::ToInt64Milliseconds(wait));
  options.wait -= wait;
  if (options.wait > absl::ZeroDuration()) {
    done = [stub, options,
            done = std::move(done)](absl::StatusOr<std::vector<ClaimedTask>> claimed) {
      if (claimed.ok() && claimed->empty()) return ClaimTasks(stub, options, done);
      if (done) done(std::move(claimed));
    };
  }
  stub.WithTimeout(stub.timeout() + wait)
      .Begin<v1::ClaimTasksReply>(request, std::move(done),
                                  std::bind_front(Keep, std::ref(stub.engine())));
}

}  // namespace gcs::client
