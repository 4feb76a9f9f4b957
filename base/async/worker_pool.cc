#include "base/async/worker_pool.h"

namespace gcs {

WorkerPool::WorkerPool(size_t threads, void (*set_up)()) {
  while (threads_.size() < threads) {
    threads_.emplace_back([this, set_up] {
      set_up();
      while (Work work = Take()) work();
    });
  }
}

WorkerPool::~WorkerPool() {
  {
    const Lock lock(mutex_);
    closed_ = true;
  }
  mutex_.Notify();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Post(Work work) {
  const Lock lock(mutex_);
  work_.push_back(std::move(work));
  mutex_.Notify();
}

Work WorkerPool::Take() {
  const Lock lock(mutex_);
  while (work_.empty() && !closed_) mutex_.Wait();
  if (work_.empty()) return nullptr;
  Work work = std::move(work_.front());
  work_.pop_front();
  return work;
}

}  // namespace gcs
