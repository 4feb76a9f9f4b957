#pragma once

#include <map>
#include <set>
#include <string>

#include "base/async/event.h"
#include "base/async/event_loop.h"
#include "server/engine/rule.h"

namespace gcs::control {

// The claims that wait for a queue to have tasks. They are woken in their order, one at a time, and
// only while it has some, so a new task costs the same however many wait. It belongs to the loop.
class WaitingClaims {
 public:
  WaitingClaims(EventLoop& loop, state::Database& durable);

  // As Leftovers::Alarm. `queue` is what its entries in the index kQueued start with.
  Handle Add(const std::string& queue, Work wake);

 private:
  void OnTask(const state::Change& change);
  void WakeSome();

  const state::Database& durable_;
  // By their queue and their age.
  std::map<std::pair<std::string, uint64_t>, Work> waiting_;
  uint64_t added_ = 0;
  std::set<std::string> refilled_;
  Timer wake_;
};

void AddTaskQueueRules(Rules& rules, WaitingClaims& waiting);

}  // namespace gcs::control
