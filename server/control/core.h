#pragma once

#include <memory>

#include "server/control/receipts.h"
#include "server/control/rule.h"

namespace gcs::control {

class Janitor;
class Scheduler;

// The server without its network: the recovered state, the rules, and the work that keeps the state
// tidy. Its clock, randomness and storage are passed in, and it runs on the loop's thread.
class Core {
 public:
  struct Events {
    // The cluster's identity is stored, so the server may begin to answer. This is the time to
    // add runtimes.
    Work ready;
    // The storage has failed for good. Nothing is acknowledged from then on.
    absl::AnyInvocable<void(absl::Status)> failed;
    // Optional. The store holds no cluster yet, so this may fill it and set its id, and returns
    // whether it did. After a crash it is called again, on top of what it had written.
    absl::AnyInvocable<absl::StatusOr<bool>(World&)> fill{};
  };

  // Loads the store, which blocks. An empty one becomes a new cluster.
  static absl::StatusOr<std::unique_ptr<Core>> Recover(EventLoop& loop, Random& random,
                                                       std::unique_ptr<storage::Backend> backend,
                                                       const Options& options, Events events);
  ~Core();

  World& world() { return world_; }
  Receipts& receipts() { return receipts_; }
  const std::vector<Rule>& rules() const { return rules_.all(); }

 private:
  Core(EventLoop& loop, Random& random, std::unique_ptr<storage::Backend> backend,
       const Options& options, Events events);

  absl::Status Start(Random& random);
  void Tick();
  void ReportHealth(const storage::Health& health);

  World world_;
  Receipts receipts_;
  std::unique_ptr<Janitor> janitor_;
  std::unique_ptr<Scheduler> scheduler_;
  Rules rules_;
  Events events_;
  Timer tick_;
  Timer ready_;
  absl::Status storage_problem_;
};

}  // namespace gcs::control
