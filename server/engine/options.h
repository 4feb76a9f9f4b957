#pragma once

#include "absl/time/time.h"
#include "base/limits.h"

namespace gcs::control {

// How many finished things a table keeps. Past either limit, those that ended first are deleted.
struct Retention {
  uint64_t rows;
  uint64_t bytes = 256 * kMiB;
};

// The limits and periods of the core, from the server's flags or Ray's configuration. They never
// change while it runs.
struct Options {
  // Past this weight of durable rows, writes that add to it are turned away.
  uint64_t memory_quota = 8192 * kMiB;

  // For nodes that name no timeout of their own.
  absl::Duration node_timeout = absl::Seconds(10);
  // How far a subscriber may fall behind before it has to start again from a snapshot.
  size_t change_log_bytes = 64 * kMiB;
  // How long after a client's last write its retries are still recognised.
  absl::Duration client_record_ttl = absl::Minutes(10);
  size_t max_client_records = 100'000;

  // How long an actor that has gone out of scope may take to end, before it is forced to.
  absl::Duration actor_stop_grace = absl::Seconds(30);
  size_t earlier_actor_addresses = 10;
  // The pause after nodes have failed to reserve a group's bundles, and what it may grow to.
  absl::Duration first_group_retry = absl::Milliseconds(100);
  absl::Duration max_group_retry = absl::Seconds(1);

  Retention dead_nodes{1'000};
  Retention finished_jobs{10'000};
  Retention dead_workers{100'000};
  Retention dead_actors{100'000};
  Retention removed_groups{100'000};
  Retention finished_tasks{1'000'000, 512 * kMiB};
  Retention task_events{100'000, 128 * kMiB};
};

}  // namespace gcs::control
