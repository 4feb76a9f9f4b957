#pragma once

#include "server/engine/record_events.h"
#include "server/entities/admin/admin.h"
#include "server/entities/messages/message_bus.h"
#include "server/native/dispatcher.h"

namespace gcs::control {
class Janitor;
class Scheduler;
class WaitingClaims;
}  // namespace gcs::control

namespace gcs::ray {
class Front;
struct FrontOptions;
class PeerTransport;
}  // namespace gcs::ray

namespace gcs {

// The server without its process and its network: it builds the tables, the rule runner, the
// scheduler and both fronts, and carries them from following the store to leading it. Its clock,
// randomness and storage are passed in. It belongs to the loop, and leads at most once.
class Core final : private storage::Owner {
 public:
  struct Events {
    // The server leads and the cluster's identity is stored, so it may begin to answer. This is the
    // time to add runtimes.
    Work ready;
    // This core is of no more use, and acknowledges nothing. After ABORTED a new one may go on.
    absl::AnyInvocable<void(absl::Status)> failed;
    // Optional. Called if the store holds no cluster yet. It may fill the store and set the
    // cluster's id, and returns whether it did. After a crash it is called again, on top of what it
    // had written.
    absl::AnyInvocable<absl::StatusOr<bool>()> fill{};
    // Optional. Called if the store is still empty after `fill`. It restores a checkpoint in the
    // background, through a Restoration.
    absl::AnyInvocable<void(absl::AnyInvocable<void(absl::Status)> done)> restore{};
    // Optional, and as in storage::Owner.
    absl::AnyInvocable<void(const std::string& address)> leader_seen{};
    Work repaired{};
    // As Admin::step_down.
    std::function<void()> step_down{};
  };

  // Where the work goes that would hold up the loop.
  struct Background {
    // Parses, assembles and frees large messages. It must keep their order.
    Executor& messages;
    // Reads views of the tables, in any order.
    Executor& listings;
  };

  // Loads the store, which blocks.
  static absl::StatusOr<std::unique_ptr<Core>> Load(EventLoop& loop, Random& random,
                                                    Background background,
                                                    std::unique_ptr<storage::Backend> backend,
                                                    const control::Options& options, Events events);
  ~Core() override;

  // Follows the store until it is this server's turn to lead. An empty one then becomes a new
  // cluster.
  absl::Status Start();
  // Builds Ray's front, and makes it the runtime of Ray's nodes. Call it once, from Events::ready.
  absl::StatusOr<ray::Front*> AddRay(ray::PeerTransport& transport,
                                     const ray::FrontOptions& options);
  // Names this server as the leader in its status.
  void OnServing(const std::string& address) { role_.leader = address; }
  // Lets a standby take over at once. Nothing more is stored, and no peer is called. `done` is as
  // for ray::Front::Stop.
  void Resign(Work done);

  const control::Environment& env() const { return env_; }
  control::Tables& tables() { return tables_; }
  control::Admin& admin() { return admin_; }
  control::MessageBus& messages() { return messages_; }
  control::Scheduler& scheduler() { return *scheduler_; }
  rpc::Dispatcher& dispatcher() { return *dispatcher_; }

 private:
  Core(EventLoop& loop, Random& random, Background background,
       std::unique_ptr<storage::Backend> backend, const control::Options& options, Events events);

  void AddRules();
  void JoinCluster();
  absl::Status TakeOver();
  absl::Status FillStore();
  void FoundCluster();
  void Govern();
  void Fail(const absl::Status& status);

  void Follow(const storage::Batch& batch) override;
  void OnLeaderSeen(const std::string& address) override;
  void Lead() override;
  Pages Snapshot() override;
  void OnRepaired() override;

  void Tick();
  void ReportHealth(const storage::Health& health);

  const control::Options options_;
  const Background background_;
  Events events_;
  control::Stats stats_;
  control::Tables tables_;
  state::Committer committer_;
  control::Role role_{committer_};
  control::Deadlines deadlines_;
  control::RuleRunner runner_;
  const control::Environment env_;
  control::Receipts receipts_{tables_.durable, deadlines_, options_};
  control::MessageBus messages_;
  control::Admin admin_{options_, tables_, role_, stats_, events_.step_down};
  control::RecordEvents record_events_{tables_};
  std::unique_ptr<control::Janitor> janitor_;
  std::unique_ptr<control::Scheduler> scheduler_;
  std::unique_ptr<control::WaitingClaims> waiting_claims_;
  control::Rules rules_;
  std::optional<rpc::Dispatcher> dispatcher_;
  std::unique_ptr<ray::Front> ray_;
  std::vector<Handle> scheduler_reactions_;
  std::vector<Handle> ray_reactions_;

  Timer tick_;
  Timer ready_;
  absl::Status storage_problem_;
  absl::Duration grace_;
  absl::Duration lease_held_at_;
  bool is_alone_ = true;
  bool has_failed_ = false;
};

}  // namespace gcs
