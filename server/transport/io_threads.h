#pragma once

#include <deque>
#include <thread>

#include "net/grpc_loop.h"

namespace gcs::rpc {

// The threads that do gRPC's work for the loop: they read and write the sockets, and with that do
// HTTP/2 and TLS. Without any, the loop does that itself. Use it on the loop only.
class IoThreads {
 public:
  // Each of `queues` gets a thread. If there are any, `home` need not poll.
  explicit IoThreads(GrpcLoop& home,
                     std::vector<std::unique_ptr<grpc::CompletionQueue>> queues = {});
  // Waits for their operations to complete.
  ~IoThreads();

  // For a loop that leaves the sockets to such threads. An outgoing call cannot use it.
  static std::unique_ptr<grpc::CompletionQueue> NewQueueWithoutPolling();

  GrpcLoop& home() { return home_; }
  size_t size() const { return threads_.size(); }

  // Threads have numbers, and any number stands for one of them, or else for the home loop.
  GrpcLoop& loop(size_t number) { return threads_.empty() ? home_ : At(number).loop; }
  grpc::CompletionQueue& queue_for_outgoing_calls() { return loop(0).queue(); }
  size_t NextNumber() { return next_number_++; }

  // Runs `work` on that thread, in order. It crosses with all else from this turn of the loop.
  void Run(size_t number, Work work);
  // Run for work that needs no particular thread or order. A little of it stays on the loop, which
  // is quicker than waking a thread.
  void RunAnywhere(size_t number, Work work);

 private:
  struct Thread {
    explicit Thread(std::unique_ptr<grpc::CompletionQueue> queue)
        : loop(std::move(queue)), thread([this] { loop.Run(); }) {}

    GrpcLoop loop;
    std::vector<Work> outbox;
    std::thread thread;
  };

  Thread& At(size_t number) { return threads_[number % threads_.size()]; }
  void Flush();

  GrpcLoop& home_;
  std::deque<Thread> threads_;
  size_t next_number_ = 0;
  // Of the work in the outboxes.
  size_t waiting_ = 0;
  bool must_cross_ = false;
};

// How many suit the cores that this process may use.
size_t DefaultIoThreads();

}  // namespace gcs::rpc
