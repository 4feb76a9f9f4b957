#pragma once

#include "server/app/core.h"
#include "server/ray/config/front_options.h"
#include "server/ray/front.h"

namespace gcs::ray {
class AccessCheck;
class RivalCheck;
}  // namespace gcs::ray

namespace gcs {

// One spell of a server, as a standby and then perhaps as the leader. gcsd and the simulation both
// run this, each on a Platform of its own. It belongs to the loop.
//
//   kOpeningStore -> kCheckingAccess -> kStandingBy -> kTakingOver -> kServing
//   any state -> kStopped
//
// It never goes back. A leader that is replaced has applied what will never be stored, so the
// process drops the whole life cycle, with its state and its connections, and begins another.
class ServerLifecycle {
 public:
  enum class State {
    // It waits for the store to let it in, and loads it.
    kOpeningStore,
    // It makes sure that it could talk to the cluster, and that the head which has started it would
    // not evict another. Until then it cannot take the lead.
    kCheckingAccess,
    // It follows the leader, or fills an empty store.
    kStandingBy,
    // It leads, and stores what Ray expects to find.
    kTakingOver,
    kServing,
    kStopped,
  };

  // The process around it.
  class Platform {
   public:
    virtual ~Platform() = default;

    // Runs work that blocks, and in which the next two are called.
    virtual void RunBlocking(Work work) = 0;
    // As storage::Open.
    virtual absl::StatusOr<std::unique_ptr<storage::Backend>> OpenStore() = 0;
    // May set the optional events that fill and repair a store.
    virtual void OnLoading(Core::Events& /*events*/) {}

    // The store is tried again soon.
    virtual void OnStoreUnavailable(const absl::Status& /*why*/) {}
    virtual void OnLoaded(Core& /*core*/) {}
    virtual void OnLeaderSeen(const std::string& address) = 0;
    // From now on, calls are to be answered here.
    virtual absl::Status OnServing(Core& core, ray::Front& front) = 0;
    // The store has been let go. The life cycle may be destroyed once this has returned.
    virtual void OnStopped() = 0;
  };

  struct Options {
    control::Options core;
    ray::FrontOptions ray{};
    // How long it first leaves the store alone.
    absl::Duration pause{};
    // How long it goes on trying when the store cannot be reached.
    absl::Duration store_patience{};
    // Between tries for a store that is there but busy.
    absl::Duration busy_pause = absl::Milliseconds(250);
    // False for a server that will not talk to raylets.
    bool checks_access = true;
    // It waits while the store holds no cluster, instead of founding one.
    bool only_joins = false;
    std::string expected_cluster_id{};
  };

  // It begins on the loop's next turn. All but the options must outlive it.
  ServerLifecycle(EventLoop& loop, Random& random, Core::Background background,
                  ray::PeerTransport& peers, Platform& platform, Options options);
  ~ServerLifecycle();

  // With OK for a stop that was asked for. Only the first call counts.
  void Stop(const absl::Status& why);

  State state() const { return state_; }
  // Null until the store is loaded.
  Core* core() const { return core_.get(); }
  // Why the store cannot be used. OK if it can.
  absl::Status trouble() const;
  // These two are for kStopped. The second is empty unless another life cycle is to follow.
  const absl::Status& ending() const { return ending_; }
  std::optional<Options> NextOptions() const;

 private:
  // Returns false if it has stopped, and then stays so.
  bool Enter(State next);
  void OpenStore();
  absl::Status CheckCluster(const std::string& id) const;
  void AwaitStore(const absl::Status& obstacle);
  void CheckAccess();
  void CheckRivalHead();
  void StandBy();
  void OnLeaderSeen(const std::string& address);
  void TakeOver();
  void Serve(ray::Front& front);
  void StepDownSoon();
  void StopOnError(const absl::Status& status);

  EventLoop& loop_;
  Random& random_;
  const Core::Background background_;
  ray::PeerTransport& peers_;
  Platform& platform_;
  const Options options_;

  State state_ = State::kOpeningStore;
  absl::Duration give_up_;
  absl::Status obstacle_;
  absl::Status ending_;
  bool has_stepped_down_ = false;
  Timer open_;
  Timer step_down_;
  std::unique_ptr<Core> core_;
  std::unique_ptr<ray::AccessCheck> access_check_;
  std::unique_ptr<ray::RivalCheck> rival_check_;
};

}  // namespace gcs
