#pragma once

#include <google/protobuf/stubs/logging.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "absl/synchronization/mutex.h"

namespace gcs {

// Settings for the whole process, which a library has no business making. Call it first in main.
inline void SetUpProgram() {
  // Debian's Abseil has it on, and it taxes every gRPC call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Malformed input is reported to whoever sent it, and must not be able to fill the log.
  google::protobuf::SetLogHandler(nullptr);
  // gRPC's own resolver waits for DNS even for a name that /etc/hosts has, and fails without it.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet.
  setenv("GRPC_DNS_RESOLVER", "native", /*replace=*/0);
}

// Holds SIGINT and SIGTERM back for Wait. Create it before any thread is started.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  void Wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
  }

 private:
  sigset_t signals_{};
};

}  // namespace gcs
