#pragma once

#include "tests/simulation/raylet.h"

namespace gcs::simulation {

// Three raylets, and two drivers on the first that own actors and groups. They ask for no more than
// two raylets can hold, and often for exactly that, so whatever leaks keeps something from its
// place.
class RayCluster final : private Raylet::Witness {
 public:
  RayCluster(Universe& universe, PeerNetwork& network, std::deque<Host>& hosts);

  // Call it while there are no faults.
  void MoveIn();
  // A driver creates or ends an actor or a group, or something of Ray's crashes or freezes.
  void Work();
  // Call it when all has had time to settle.
  absl::Status Check(const state::Database& leader) const;

 private:
  struct Actor {
    int owner;
    int max_restarts;
    bool is_registered = false;
    // Its owner has killed it, has let it go, or has died.
    bool is_unwanted = false;
    bool is_unreferenced = false;
    // How often it can have lost a worker, by a crash or with a node.
    int losses = 0;
    std::vector<PeerNetwork::Answer> waits{};
  };

  void CreateActor();
  void EndActor();
  void CreateGroup();
  void EndGroup();
  void CrashWorker();
  void FreezeRaylet();
  void KillRaylet();
  void KillDriver();
  void OnWaitForActor(const std::string& request, const PeerNetwork::Answer& answer);
  // A callback for a call that must succeed.
  std::function<void(const absl::Status&)> Expect(
      const char* what, std::function<void()> then = [] {});

  std::optional<int> FindRoom() override;
  void OnActorStarted(const std::string& actor_id) override;
  void OnActorStoppedByServer(const std::string& actor_id) override;

  absl::Status CheckActors(const state::Database& leader) const;
  absl::Status CheckGroups(const state::Database& leader) const;

  Universe& universe_;
  PeerNetwork& network_;
  RayClient server_;
  std::deque<Raylet> raylets_;
  std::vector<int> drivers_;
  std::map<std::string, Actor> actors_;
  int last_group_ = 0;
  std::set<int> wanted_groups_;
  // Those whose creation has been acknowledged, and which may therefore be removed.
  std::vector<int> created_groups_;
  absl::Status complaint_;
};

}  // namespace gcs::simulation
