#pragma once

#include <array>
#include <list>
#include <memory>
#include <optional>
#include <set>

#include "base/event_loop.h"
#include "base/random.h"
#include "server/control/deadlines.h"
#include "server/control/message_bus.h"
#include "server/control/options.h"
#include "server/state/committer.h"
#include "server/state/watch_hub.h"

namespace gcs::control {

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

  EventLoop& loop;
  const Options options;
  const absl::Time start_time;
  std::string cluster_id;

  state::Database durable;
  state::Committer committer;
  std::optional<state::WatchHub> hub;  // Exists once the store is recovered.

  // Never stored, so every commit to it counts as durable at once.
  state::Database soft;
  state::WatchHub soft_hub;

  MessageBus messages;
  Deadlines deadlines;
  // The large values whose chunks are still being written.
  std::set<uint64_t> uploads;

  // For reports.
  std::list<Subscriber> subscribers;
  std::array<uint64_t, state::kMaxTables> rows_evicted{};
};

}  // namespace gcs::control
