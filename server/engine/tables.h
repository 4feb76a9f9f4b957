#pragma once

#include "base/random.h"
#include "server/engine/options.h"
#include "server/engine/usage.h"
#include "server/state/watch_hub.h"

namespace gcs::control {

// All records of the cluster, and the subscriptions to them. `durable` is stored through a
// Committer. `soft` is never stored, so each commit to it counts as durable at once. It belongs to
// the loop, and only the RuleRunner writes what a request or a driver asks for.
class Tables {
 public:
  Tables(Random& random, const Options& options);

  // Begins the change log of the durable tables. Call it once the store holds a cluster.
  void OpenHistory(uint64_t history_id) { hub_.emplace(durable, history_id, log_bytes_); }
  // Null before that.
  const state::ChangeLog* log() const { return hub_ ? &hub_->log() : nullptr; }
  // As WatchHub::Watch, for a table of either kind.
  std::unique_ptr<state::Feed> Watch(state::Selector selector, const v1::Cursor* resume_from);

  state::Database durable;
  state::Database soft;
  Usage usage{durable};
  // Empty on a standby whose store holds no cluster yet.
  std::string cluster_id;

 private:
  const size_t log_bytes_;
  std::optional<state::WatchHub> hub_;
  state::WatchHub soft_hub_;
};

}  // namespace gcs::control
