#pragma once

#include <functional>
#include <vector>

#include "base/status.h"
#include "server/engine/world.h"
#include "server/state/transaction.h"

namespace gcs::control {

// A large value of a request, whose chunks are stored under `id`.
struct StagedValue {
  absl::string_view source;
  uint64_t id = 0;
};

// One run of a rule: a transaction on each database, and the time. Unless it is committed, it
// leaves no trace in either. So a rule may fail at any point, and be run again.
struct Context {
  explicit Context(World& world, absl::Span<const StagedValue> staged = {})
      : world(world),
        txn(world.durable),
        soft(world.soft),
        now_ms(absl::ToUnixMillis(world.loop.Now())),
        staged(staged) {}

  void Commit() {
    txn.Commit();
    soft.Commit();
  }

  // A rule returns this to be run again after the next commit.
  absl::Status Wait() {
    waiting = true;
    return absl::UnavailableError("waiting");
  }

  // Leaves the copying of `bytes` into the reply to `fill`, which may run on another thread.
  void Defer(size_t bytes, Work fill) {
    deferred_bytes += bytes;
    deferred.push_back(std::move(fill));
  }

  // For a listing that would hold up the loop: `fill` gets the tables as they are now, on another
  // thread. The reply then waits for all that is pending.
  void DeferListing(const state::Database& database,
                    absl::AnyInvocable<void(const state::Views&)> fill) {
    if (&database == &world.durable) txn.DependOn(database.applied());
    Defer(kLargeBytes + 1,
          [views = database.views(), fill = std::move(fill)]() mutable { fill(views); });
  }
  // No more rows are listed on the loop, unless in pages.
  static constexpr uint64_t kFewRows = 1000;

  World& world;
  state::Transaction txn;
  state::Transaction soft;
  const int64_t now_ms;

  const absl::Span<const StagedValue> staged;
  // Large values that the rule wanted to store and that are not staged. It must not be committed.
  std::vector<StagedValue> unstaged;

  // For a rule of gcs.v1 that waits on the outside world. It is called after the commit, and later
  // gives the encoded reply in place of the rule's. The caller's other calls go on meanwhile.
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;
  std::function<void(Answer)> answer_later;

  bool waiting = false;
  std::vector<Work> deferred;
  size_t deferred_bytes = 0;
};

}  // namespace gcs::control
