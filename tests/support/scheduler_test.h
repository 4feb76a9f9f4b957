#pragma once

#include <deque>
#include <map>

#include "accessors/actor_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "server/scheduler/runtime.h"
#include "tests/support/cluster_test.h"

namespace gcs {

// A cluster whose native nodes do nothing until the test answers for them.
class SchedulerTest : public ClusterTest, private control::Runtime {
 protected:
  using Quantities = std::map<std::string, double>;
  using Labels = std::map<std::string, std::string>;

  // A command that has not been answered.
  struct Sent {
    std::string node_id;
    v1::NodeCommand command;
    Done done;
  };

  SchedulerTest();

  void AddHost(const std::string& id, const Quantities& resources = {{"CPU", 4}},
               const Labels& labels = {});
  // Its open commands fail.
  void KillHost(const std::string& id);

  // The commands that have not been taken, as in "lease_worker a".
  std::vector<std::string> Open();
  // The first of them with this description. It ends the test if there is none.
  Sent Take(const std::string& description);
  void Answer(Sent sent, absl::StatusOr<v1::NodeCommandResult> result = v1::NodeCommandResult());
  void Agree(const std::string& description) { Answer(Take(description)); }
  // Until there are no more commands.
  void AgreeToAll();

  static v1::NodeCommandResult Grant(const std::string& worker_id);
  static v1::NodeCommandResult Failure(const std::string& error);

  // Detached, with the id "actor".
  static v1::Actor NewActor(const Quantities& resources = {});
  void Create(const v1::Actor& actor);
  v1::Actor Actor(const std::string& id = "actor");

  // Detached, with the id "group" and a bundle for each number of CPUs.
  static v1::PlacementGroup NewGroup(v1::PlacementStrategy strategy,
                                     const std::vector<double>& cpus);
  void Create(const v1::PlacementGroup& group);
  void RemoveGroup(const std::string& id = "group");
  v1::PlacementGroup Group(const std::string& id = "group");
  std::vector<std::string> NodesOfGroup(const std::string& id = "group");

  // Long enough for any pause between tries.
  void LetRetriesHappen() { loop_.Advance(absl::Seconds(2)); }

  bool places_actors_ = false;

 private:
  bool PlacesActors() const override { return places_actors_; }
  bool Reaches(const std::string& /*node_id*/) const override { return true; }
  void Send(const std::string& node_id, v1::NodeCommand command, Done done) override;

  std::deque<Sent> sent_;
};

}  // namespace gcs
