#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accessors/accessors.h"
#include "base/async/later.h"
#include "tests/simulation/universe.h"

namespace gcs {
class Core;
}

namespace gcs::simulation {

// A small cluster at work: nodes that heartbeat and host actors, a lease that is renewed, a node
// that falls silent with much to clean up after, and two drivers that race for actors' names.
class Tenants {
 public:
  static constexpr uint64_t kJobsKept = 3;

  Tenants(Universe& universe, Loop& loop, Accessors& first, Accessors& second);
  ~Tenants();

  // Call it while there are no faults.
  void MoveIn();
  // The drivers each try to create the same named actor, and a job comes and goes.
  void Work();

  // Call it when all has had time to settle.
  absl::Status Check(Core& leader) const;

 private:
  class Node;

  void AddNode(Accessors& store, const std::string& id);
  void AddSilentNode();
  void KeepLease(uint64_t token);
  absl::Status CheckActors(Core& leader) const;
  // A callback for a call that must succeed.
  auto Expect(const char* what);

  Universe& universe_;
  Later later_;
  Accessors& first_;
  Accessors& second_;
  std::map<std::string, std::shared_ptr<Node>> nodes_;
  // For each name, the actors whose creation was acknowledged.
  std::map<std::string, std::set<std::string>> winners_;
  std::vector<std::string> job_ids_;
  absl::Status complaint_;
};

}  // namespace gcs::simulation
