#pragma once

#include <deque>
#include <set>

#include "accessors/accessors.h"
#include "accessors/task_info_accessor.h"
#include "base/async/later.h"
#include "recipes/cache.h"
#include "recipes/lock.h"
#include "tests/simulation/universe.h"

namespace gcs::simulation {

// Two clients that use every recipe and the task queue against each other.
class Coordinators {
 public:
  Coordinators(Universe& universe, Loop& loop, Accessors& first, Accessors& second);

  // Call it while there are no faults.
  void MoveIn();
  // Each takes a step of everything.
  void Work();
  // Call it often: no two may believe at one instant that they hold the same thing.
  void Look();
  // Call it when all has had time to settle.
  absl::Status Check() const;
  // Call it before the clients are closed.
  void MoveOut();

 private:
  struct Member {
    Accessors& store;
    std::string name;
    std::optional<Election> election{};
    std::optional<FencedLock> lock{};
    std::optional<Cache<v1::KeyValue>> cache{};
    bool wants_lock = false;
    int barriers_entered = 0;
    std::vector<Subscription> barriers{};
  };

  void UseLock(Member& member);
  void WriteFenced(Member& member, const v1::Fence& fence, const std::string& key);
  void Count(Member& member);
  void EnterBarrier(Member& member);
  void Claim(Member& member);
  // Returns whether it is OK.
  bool Expect(const char* what, const absl::Status& status);

  Universe& universe_;
  Later later_;
  std::deque<Member> members_;
  // For each key, the fence of each write by the write's revision.
  std::map<std::string, std::map<Revision, Revision>> fenced_writes_;
  size_t steps_ = 0;
  std::set<int64_t> sums_;
  size_t barriers_passed_ = 0;
  size_t tasks_added_ = 0;
  std::multiset<std::string> finished_;
  absl::Status complaint_;
};

}  // namespace gcs::simulation
