#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/async/event_loop.h"
#include "base/random.h"
#include "client/internal/call.h"
#include "client/internal/heartbeats.h"
#include "client/internal/reporter.h"
#include "client/internal/watch.h"
#include "client/options.h"

namespace gcs::client {

class Connection;
class Terms;
class Transport;
class Watches;

// The part of the client that any thread may call. It hands what it is given to the loop, in order
// and in batches. Its clock, randomness and network are passed in.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  // The loop's monotonic time, for any thread.
  using Clock = std::function<absl::Duration()>;

  // The options need an executor. The loop and the transport must last until Close has finished.
  // Without a clock it reads the loop's, and then has to be used on that alone.
  static std::shared_ptr<Engine> Start(EventLoop& loop, Transport& transport, Random random,
                                       const ClientOptions& options, Clock clock = nullptr);
  ~Engine();

  void Submit(Call call);
  // CancelTopic finds the subscription by `topic`, unless that is empty.
  Subscription Subscribe(std::shared_ptr<Watch> watch, std::string topic);
  void CancelTopic(const std::string& topic, StatusCallback done);

  // Runs `work` on the loop, in order with the calls, unless the engine is closed.
  void RunOnLoop(Work work);
  // For code on the loop.
  Connection& connection() { return *connection_; }
  Terms& terms() { return *terms_; }
  Heartbeats& heartbeats() { return heartbeats_; }

  const std::shared_ptr<const Clock>& clock() const { return clock_; }
  ConnectionState state() const { return reporter_.state(); }

  // Closed by Close. For callbacks that are neither completions nor changes.
  const std::shared_ptr<Gate>& gate() const { return gate_; }
  // Likewise, for a callback that can also be cancelled alone.
  std::shared_ptr<Gate> NewGate();
  Delivery& delivery() { return *delivery_; }

  // Cancels every call and subscription, now and from now on. `then` runs on the loop, once all
  // their completions are with the executor.
  void Close(Work then);

 private:
  // One of the two.
  struct Job {
    Call call{};
    Work work{};
  };

  struct Listed {
    std::shared_ptr<Watch> watch;
    std::string topic;
  };

  Engine(EventLoop& loop, const ClientOptions& options, Clock clock);

  // Leaves the job as it is, and returns false, if the engine is closed.
  bool Enqueue(Job& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RunJobs();
  void Cancel(uint64_t id);
  void Unlist(uint64_t id);

  EventLoop& loop_;
  const std::shared_ptr<Delivery> delivery_;
  const std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  const std::shared_ptr<const Clock> clock_;
  Reporter reporter_;
  Heartbeats heartbeats_{*this};

  Mutex mutex_;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<Job> jobs_ ABSL_GUARDED_BY(mutex_);
  uint64_t watches_made_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<uint64_t, Listed> listed_ ABSL_GUARDED_BY(mutex_);
  std::set<std::pair<std::string, uint64_t>> topics_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<Gate>> gates_ ABSL_GUARDED_BY(mutex_);

  // These belong to the loop.
  std::vector<Job> running_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Watches> watches_;
  std::unique_ptr<Terms> terms_;
};

}  // namespace gcs::client
