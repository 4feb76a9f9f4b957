#include "base/async/worker_thread.h"

#include <utility>
#include <vector>

#include "base/mutex.h"

namespace gcs {

struct WorkerThread::Queue {
  // Empty only when closed.
  std::vector<Work> Take() {
    const Lock lock(mutex);
    while (work.empty() && !closed) mutex.Wait();
    return std::exchange(work, {});
  }

  Mutex mutex;
  std::vector<Work> work ABSL_GUARDED_BY(mutex);
  bool closed ABSL_GUARDED_BY(mutex) = false;
};

WorkerThread::WorkerThread()
    : queue_(std::make_shared<Queue>()), thread_([queue = queue_] {
        for (auto taken = queue->Take(); !taken.empty(); taken = queue->Take()) {
          for (Work& work : taken) std::exchange(work, nullptr)();
        }
      }) {}

WorkerThread::~WorkerThread() {
  {
    const Lock lock(queue_->mutex);
    queue_->closed = true;
  }
  queue_->mutex.Notify();
  JoinUnlessSelf(thread_);
}

void WorkerThread::Post(Work work) {
  // The work may destroy this object as soon as the lock is gone.
  const std::shared_ptr<Queue> queue = queue_;
  {
    const Lock lock(queue->mutex);
    queue->work.push_back(std::move(work));
  }
  queue->mutex.Notify();
}

void JoinUnlessSelf(std::thread& thread) {
  if (thread.get_id() == std::this_thread::get_id()) {
    thread.detach();
  } else {
    thread.join();
  }
}

}  // namespace gcs
