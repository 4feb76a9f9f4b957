#include "server/transport/io_threads.h"

#include <grpc/grpc.h>
#include <pthread.h>
#include <sched.h>

#include <fstream>

namespace gcs::rpc {
namespace {

// What one call needs in a turn.
constexpr size_t kLittleWork = 3;
constexpr size_t kMostByDefault = 8;

}  // namespace

IoThreads::IoThreads(GrpcLoop& home, std::vector<std::unique_ptr<grpc::CompletionQueue>> queues)
    : home_(home) {
  for (auto& queue : queues)
    pthread_setname_np(threads_.emplace_back(std::move(queue)).thread.native_handle(), "gcsd-io");
}

IoThreads::~IoThreads() {
  Flush();
  for (Thread& one : threads_) one.loop.Post([&loop = one.loop] { loop.Stop(); });
  for (Thread& one : threads_) one.thread.join();
}

std::unique_ptr<grpc::CompletionQueue> IoThreads::NewQueueWithoutPolling() {
  const grpc_completion_queue_attributes attributes{GRPC_CQ_CURRENT_VERSION, GRPC_CQ_NEXT,
                                                    GRPC_CQ_NON_POLLING, nullptr};
  return std::make_unique<grpc::CompletionQueue>(grpc_completion_queue_create(
      grpc_completion_queue_factory_lookup(&attributes), &attributes, nullptr));
}

void IoThreads::Run(size_t number, Work work) {
  must_cross_ = true;
  RunAnywhere(number, std::move(work));
}

void IoThreads::RunAnywhere(size_t number, Work work) {
  if (threads_.empty()) return work();
  At(number).outbox.push_back(std::move(work));
  if (waiting_++ == 0) home_.BeforePolling([this] { Flush(); });
}

void IoThreads::Flush() {
  const bool stays = !must_cross_ && waiting_ <= kLittleWork;
  must_cross_ = false;
  waiting_ = 0;
  for (Thread& one : threads_) {
    if (stays) {
      for (Work& work : one.outbox) work();
      one.outbox.clear();
    } else if (!one.outbox.empty()) {
      one.loop.PostAll(one.outbox);
    }
  }
}

size_t DefaultIoThreads() {
  cpu_set_t allowed;
  size_t cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : SIZE_MAX;
  // A container's limit: so many microseconds, or "max", in each period.
  size_t quota = 0;
  size_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0)
    cores = std::min(cores, quota / period);
  return std::min(cores / 2, kMostByDefault);
}

}  // namespace gcs::rpc
