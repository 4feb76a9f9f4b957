#pragma once

#include <deque>

#include "tests/simulation/host.h"
#include "tests/simulation/network.h"
#include "tests/simulation/store.h"

namespace gcs::simulation {

// Strikes at random, and lets its faults overlap. Each of them ends by itself.
class Nemesis {
 public:
  // Unless it is `ruthless`, it rolls the store back only where the guarantees cover that: while
  // one server leads, and with time for that to repair it.
  Nemesis(Universe& universe, Store& store, Network& network, std::deque<Host>& hosts,
          bool ruthless)
      : universe_(universe), store_(store), network_(network), hosts_(hosts), ruthless_(ruthless) {}

  void Run(absl::Duration duration);

 private:
  void Strike();
  // Mostly the leader.
  Host& ChooseHost();
  void Kill(Host& host, bool is_clean);
  void Freeze(Host& host, absl::Duration span);
  // Sets it for a while, unless it is set.
  void Raise(bool& flag);
  void RollBack(Store::Data data);
  bool CanRepair() const;
  absl::Duration Span() { return universe_.UpTo(absl::Seconds(universe_.OneIn(3) ? 7 : 1)); }

  Universe& universe_;
  Store& store_;
  Network& network_;
  std::deque<Host>& hosts_;
  const bool ruthless_;
  Store::Data lagging_replica_;
};

}  // namespace gcs::simulation
