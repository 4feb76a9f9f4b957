#include "base/async/output_thread.h"

#include <csignal>
#include <deque>
#include <thread>

#include "base/async/event_loop.h"
#include "base/mutex.h"

namespace gcs {

struct OutputThread::Queue {
  void Run() {
    for (;;) {
      Work write;
      {
        const Lock lock(mutex);
        is_writing = false;
        mutex.Notify();
        while (writes.empty() && !is_closed) mutex.Wait();
        if (writes.empty()) return;
        write = std::move(writes.front());
        writes.pop_front();
        is_writing = true;
      }
      write();
    }
  }

  Mutex mutex;
  std::deque<Work> writes ABSL_GUARDED_BY(mutex);
  bool is_writing ABSL_GUARDED_BY(mutex) = false;
  bool is_closed ABSL_GUARDED_BY(mutex) = false;
};

OutputThread::OutputThread() : queue_(std::make_shared<Queue>()) {
  // It may be older than the program's handling of signals, and must not be the one to get them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([queue = queue_] { queue->Run(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

OutputThread::~OutputThread() {
  Flush();
  const Lock lock(queue_->mutex);
  queue_->is_closed = true;
  queue_->mutex.Notify();
}

bool OutputThread::Post(Work write) {
  const Lock lock(queue_->mutex);
  if (queue_->writes.size() == kMaxWaiting) return false;
  queue_->writes.push_back(std::move(write));
  queue_->mutex.Notify();
  return true;
}

void OutputThread::Flush() {
  const absl::Duration end = MonotonicNow() + absl::Seconds(2);
  const Lock lock(queue_->mutex);
  while ((queue_->is_writing || !queue_->writes.empty()) &&
         queue_->mutex.WaitFor(end - MonotonicNow())) {
  }
}

}  // namespace gcs
