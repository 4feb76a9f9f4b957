#include "storage/commit_thread.h"

#include <csignal>
#include <utility>

namespace gcs::storage {
namespace {

constexpr absl::Duration kRetryDelay = absl::Milliseconds(50);

// A write to a closed socket then fails with EPIPE instead of ending the process.
void BlockSigpipe() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

CommitThread::CommitThread(Executor& loop, Write write, absl::Duration idle_period)
    : loop_(loop),
      write_(std::move(write)),
      idle_period_(idle_period),
      thread_([this] { Run(); }) {}

CommitThread::~CommitThread() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  mutex_.Notify();
  thread_.join();
}

void CommitThread::Commit(Batch batch, Backend::Done done) {
  {
    const Lock lock(mutex_);
    queue_.batches.push_back(std::move(batch));
    queue_.dones.push_back(std::move(done));
  }
  mutex_.Notify();
}

Health CommitThread::health() const {
  const Lock lock(mutex_);
  return health_;
}

void CommitThread::Run() {
  BlockSigpipe();
  for (Queue taken; Take(taken) && WriteUntilSettled(taken.batches); taken = {}) {
    if (taken.dones.empty()) continue;
    loop_.Post([dones = std::move(taken.dones), status = health().problem]() mutable {
      for (Backend::Done& done : dones) done(status);
    });
  }
}

bool CommitThread::Take(Queue& taken) {
  const Lock lock(mutex_);
  while (queue_.batches.empty() && !stopping_ && mutex_.WaitFor(idle_period_)) {
  }
  taken = std::exchange(queue_, {});
  return !stopping_;
}

bool CommitThread::WriteUntilSettled(absl::Span<const Batch> batches) {
  if (health().failed) return true;
  for (;;) {
    const absl::Status status = write_(batches);
    const bool passing = absl::IsUnavailable(status);
    const Lock lock(mutex_);
    health_ = {.problem = status, .failed = !status.ok() && !passing};
    if (!passing) return true;
    if (!stopping_) mutex_.WaitFor(kRetryDelay);
    if (stopping_) return false;
  }
}

}  // namespace gcs::storage
