#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "base/async/event_loop.h"
#include "base/random.h"

namespace gcs::simulation {

class Loop;

// Time, chance and the loops of all processes. Work takes no time, and time passes only from one
// thing that is due to the next.
class Universe {
 public:
  explicit Universe(uint64_t seed) : random(seed) {}

  absl::Duration now() const { return now_; }
  // For what happens between the processes, and so goes on while they are frozen.
  void After(absl::Duration delay, Work work) { events_.emplace(now_ + delay, std::move(work)); }
  void Run(absl::Duration duration);

  bool OneIn(uint64_t count) { return random.Below(count) == 0; }
  absl::Duration UpTo(absl::Duration most) { return most * random.Below(1000) / 1000; }
  // That of a packet: mostly short, and now and then far longer.
  absl::Duration Latency() { return UpTo(absl::Milliseconds(OneIn(50) ? 40 : 2)); }

  Random random;

 private:
  friend class Loop;

  absl::Duration now_;
  std::multimap<absl::Duration, Work> events_;
  std::list<Loop*> loops_;
};

// The loop of one process, whose clocks are set differently from any other's.
class Loop final : public EventLoop {
 public:
  explicit Loop(Universe& universe);
  ~Loop() override { universe_.loops_.remove(this); }

  void Post(Work work) override { posted_.push_back(std::move(work)); }
  absl::Time Now() const override { return wall_start_ + universe_.now(); }
  absl::Duration Monotonic() const override { return monotonic_start_ + universe_.now(); }

  bool frozen = false;

 private:
  friend class Universe;

  // Returns whether there was anything to do.
  bool Step();
  absl::Duration NextDue() const;

  Universe& universe_;
  const absl::Time wall_start_;
  const absl::Duration monotonic_start_;
  std::vector<Work> posted_;
};

}  // namespace gcs::simulation
