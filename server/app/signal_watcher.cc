#include "server/app/signal_watcher.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/check.h"
#include "base/log.h"

namespace gcs {

SignalWatcher::SignalWatcher() : ending_(eventfd(0, EFD_CLOEXEC)) {
  std::signal(SIGPIPE, SIG_IGN);
  // A write past `ulimit -f` then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&watched, signal);
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  signals_ = FileDescriptor(signalfd(-1, &watched, SFD_CLOEXEC));
  GCS_CHECK(signals_.get() >= 0 && ending_.get() >= 0);
  thread_ = std::thread([this] { Run(); });
}

SignalWatcher::~SignalWatcher() {
  eventfd_write(ending_.get(), 1);
  thread_.join();
}

Handle SignalWatcher::OnStop(std::function<void()> stop) {
  const Lock lock(mutex_);
  stop_ = std::move(stop);
  if (wants_stop_) stop_();
  return Handle([this] {
    const Lock lock(mutex_);
    stop_ = nullptr;
  });
}

bool SignalWatcher::wants_stop() const {
  const Lock lock(mutex_);
  return wants_stop_;
}

void SignalWatcher::Run() {
  for (;;) {
    std::array<pollfd, 2> ready{{{ending_.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
    if (poll(ready.data(), ready.size(), /*timeout=*/-1) < 0) continue;
    if (ready[0].revents != 0) return;
    signalfd_siginfo received{};
    if (read(signals_.get(), &received, sizeof(received)) < 0) continue;

    const int signal = static_cast<int>(received.ssi_signo);
    if (signal != SIGINT && signal != SIGTERM) {
      Log(Severity::kInfo, "ignoring SIG", sigabbrev_np(signal), "; SIGTERM stops the server");
      continue;
    }
    const Lock lock(mutex_);
    wants_stop_ = true;
    if (stop_) stop_();
  }
}

}  // namespace gcs
