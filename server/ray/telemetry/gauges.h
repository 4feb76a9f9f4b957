#pragma once

#include <map>
#include <string>

#include "gcs/v1/node.pb.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Gives the head node's metrics agent what Ray's dashboards show of actors, jobs and groups. It
// belongs to the loop, counts on the background thread, and has one report under way at a time.
class Gauges {
 public:
  // `background` does the counting.
  Gauges(const Shared& shared, Executor& background);

  // Begins to report if the node is a head with an agent.
  void OnNodeAppeared(const v1::Node& record);
  void OnJobFinished() { ++jobs_finished_; }

 private:
  using Labels = std::map<std::string, std::string>;
  // By the metric's name.
  using Readings = std::map<std::string, std::map<Labels, double>>;

  static Readings Read(const state::Views& views, int64_t now_ms);
  void Report();
  void Send(Readings readings);

  const Shared shared_;
  Executor& background_;
  v1::Address agent_;  // Without a port until a head node has one.
  Readings sent_;
  uint64_t jobs_finished_ = 0;
  uint64_t jobs_reported_ = 0;  // Of those, how many the agent has heard of.
  Timer report_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
