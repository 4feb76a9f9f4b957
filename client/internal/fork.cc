#include "client/internal/fork.h"

#include <pthread.h>

#include <atomic>

namespace gcs::client {
namespace {

std::atomic<int> watches = 0;
std::atomic<bool> is_forked = false;

}  // namespace

ForkWatch::ForkWatch() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { is_forked = is_forked || watches > 0; });
  ++watches;
}

ForkWatch::~ForkWatch() { --watches; }

bool IsForked() { return is_forked; }

absl::Status Forked() {
  return absl::FailedPreconditionError(
      "this process was forked while it had a client; fork before connecting, or exec");
}

}  // namespace gcs::client
