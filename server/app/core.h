#pragma once

#include <memory>

#include "server/engine/receipts.h"
#include "server/engine/rule.h"

namespace gcs::control {

class Janitor;
class Scheduler;

// The server without its network: the recovered state, the rules, and the work that keeps the state
// tidy. Its clock, randomness and storage are passed in, and it runs on the loop's thread.
class Core final : private storage::Owner {
 public:
  struct Events {
    // The server leads and the cluster's identity is stored, so it may begin to answer. This is the
    // time to add runtimes.
    Work ready;
    // This core is of no more use, and acknowledges nothing. After ABORTED a new one may go on.
    absl::AnyInvocable<void(absl::Status)> failed;
    // Optional. The store holds no cluster yet, so this may fill it and set its id, and returns
    // whether it did. After a crash it is called again, on top of what it had written.
    absl::AnyInvocable<absl::StatusOr<bool>(World&)> fill{};
    // Optional. The same if that has not, but in the background and through a Restoration.
    absl::AnyInvocable<void(World&, absl::AnyInvocable<void(absl::Status)> done)> restore{};
    // Optional, and as in storage::Owner.
    absl::AnyInvocable<void(const std::string& address)> leader_seen{};
    Work repaired{};
  };

  // Loads the store, which blocks, and follows it until it is this server's turn to lead. An empty
  // one then becomes a new cluster.
  static absl::StatusOr<std::unique_ptr<Core>> Recover(EventLoop& loop, Random& random,
                                                       std::unique_ptr<storage::Backend> backend,
                                                       const Options& options, Events events);
  ~Core() override;

  World& world() { return world_; }
  Receipts& receipts() { return receipts_; }
  const std::vector<Rule>& rules() const { return rules_.all(); }

  // Whether it has had standbys, and has been without its lease for long.
  bool may_be_replaced() const { return may_be_replaced_; }

 private:
  Core(EventLoop& loop, Random& random, std::unique_ptr<storage::Backend> backend,
       const Options& options, Events events);

  absl::Status Start();
  void JoinCluster();
  absl::Status TakeOver(bool ousted);
  absl::Status FillStore();
  void FoundCluster();
  void Govern();
  void Fail(const absl::Status& status);

  void Follow(const storage::Batch& batch) override;
  void OnLeaderSeen(const std::string& address) override;
  void Lead(bool ousted) override;
  Pages Snapshot() override;
  void OnRepaired() override;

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
  absl::Duration grace_;
  absl::Duration lease_held_at_;
  bool may_be_replaced_ = false;
  bool ousted_ = false;
  bool has_failed_ = false;
};

}  // namespace gcs::control
