#include "storage/local/commit_thread.h"

#include <utility>

namespace gcs::storage {

CommitThread::CommitThread(Executor& loop, Write write)
    : loop_(loop), write_(std::move(write)), thread_([this] { Run(); }) {}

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
  absl::Status status;
  for (Queue taken; Take(taken); taken = {}) {
    if (status.ok()) status = write_(taken.batches);
    if (!status.ok()) {
      const Lock lock(mutex_);
      health_ = {.problem = status, .failed = true};
    }
    loop_.Post([dones = std::move(taken.dones), status]() mutable {
      for (Backend::Done& done : dones) done(status);
    });
  }
}

bool CommitThread::Take(Queue& taken) {
  const Lock lock(mutex_);
  while (queue_.batches.empty() && !stopping_) mutex_.Wait();
  taken = std::exchange(queue_, {});
  return !stopping_;
}

}  // namespace gcs::storage
