#pragma once

#include <array>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "absl/status/statusor.h"
#include "base/async/event_loop.h"
#include "base/random.h"
#include "gcs/v1/common.pb.h"
#include "server/engine/call_tally.h"
#include "server/engine/deadlines.h"
#include "server/engine/message_bus.h"
#include "server/engine/options.h"
#include "server/state/committer.h"
#include "server/state/watch_hub.h"

namespace gcs::v1 {
class NodeCommand;
class NodeCommandResult;
}  // namespace gcs::v1

namespace gcs::control {

class Checkpoints;
class NodeCommands;
class Runtime;

// Everything that the rules work on. Core builds it, and one thread owns it.
struct World {
  struct Subscriber {
    absl::string_view client;
    const state::Feed* feed;
  };

  World(EventLoop& loop, Random& random, const Options& options,
        std::unique_ptr<storage::Backend> backend,
        absl::Span<const state::TableSpec* const> durable_tables,
        absl::Span<const state::TableSpec* const> soft_tables)
      : loop(loop),
        random(random),
        options(options),
        start_time(loop.Now()),
        durable(durable_tables),
        committer(loop, durable, std::move(backend)),
        soft(soft_tables),
        soft_hub(soft, random.Next(), options.change_log_bytes / 8),
        messages(random),
        deadlines(loop) {
    soft.OnCommit([this] { soft.MarkDurable(soft.applied()); });
  }

  // These two read durable tables outside a transaction, pending changes included.
  const state::Row& Find(const state::TableSpec& table, absl::string_view key) const {
    return durable.rows(table).Find(key);
  }
  // `visit` must not write.
  void ForEach(const state::Selector& selector,
               absl::FunctionRef<void(const state::Row&)> visit) const;

  // Runs `work` once all that has been applied is durable, which may be before this returns.
  void WhenStored(Work work);

  // Whether this server leads, and no other can have replaced it by now.
  bool HoldsLease() const { return leads && committer.backend().HoldsLease(); }

  // As in Runtime, which need not exist. Commands leave in order, once WhenStored would run and
  // while the server holds its lease.
  bool Reaches(v1::NodeRuntime runtime, const std::string& node_id) const;
  void Send(v1::NodeRuntime runtime, const std::string& node_id, v1::NodeCommand command,
            absl::AnyInvocable<void(absl::StatusOr<v1::NodeCommandResult>)> done);

  // Sends those that were waiting for the lease, if it is held again.
  void SendHeldCommands();

  EventLoop& loop;
  Random& random;
  const Options options;
  const absl::Time start_time;
  std::string cluster_id;
  // A standby only follows the store, and changes nothing by itself. A server that is restoring a
  // checkpoint does not lead yet either.
  bool leads = false;
  // For a standby: the address of the leader that it has last seen.
  std::string leader;

  state::Database durable;
  state::Committer committer;
  std::optional<state::WatchHub> hub;  // Exists once the store holds a cluster.

  // Never stored, so every commit to it counts as durable at once.
  state::Database soft;
  state::WatchHub soft_hub;

  MessageBus messages;
  Deadlines deadlines;
  // For each kind of node. Null if this server cannot talk to it.
  std::array<Runtime*, v1::NodeRuntime_ARRAYSIZE> runtimes{};
  NodeCommands* commands = nullptr;
  std::deque<Work> held_commands;
  Checkpoints* checkpoints = nullptr;  // If this server writes any.
  // Has the server resign, and begin again as a standby. Null if it cannot.
  Work step_down;

  // The large values whose chunks are still being written.
  std::set<uint64_t> uploads;

  // For reports.
  std::list<Subscriber> subscribers;
  std::map<std::string, CallTally> calls;  // By the method's full name.
  std::array<uint64_t, state::kMaxTables> rows_evicted{};
};

}  // namespace gcs::control
