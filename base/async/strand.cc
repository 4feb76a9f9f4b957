#include "base/async/strand.h"

#include <csignal>
#include <thread>
#include <utility>

#include "base/async/event_loop.h"
#include "base/mutex.h"

namespace gcs {
namespace {

void BlockSigpipe() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

class ThreadStrand final : public Strand {
 public:
  ~ThreadStrand() override {
    if (thread_.joinable()) thread_.join();
  }

  void Start(Work body) override {
    thread_ = std::thread([body = std::move(body)]() mutable {
      BlockSigpipe();
      body();
    });
  }

  void Pause(absl::Duration duration) override {
    const Lock lock(mutex_);
    while (!woken_ && mutex_.WaitFor(duration)) {
    }
    woken_ = false;
  }

  void Wake() override {
    {
      const Lock lock(mutex_);
      woken_ = true;
    }
    mutex_.Notify();
  }

  absl::Duration Now() const override { return MonotonicNow(); }

 private:
  Mutex mutex_;
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Strand> MakeThreadStrand() { return std::make_unique<ThreadStrand>(); }

}  // namespace gcs
