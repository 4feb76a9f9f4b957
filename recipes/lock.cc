#include "recipes/lock.h"

#include "recipes/contender.h"

namespace gcs {

using recipes::Contender;

FencedLock::FencedLock(KeyValueAccessor& kv, LockOptions options)
    : contender_(std::make_shared<Contender>(kv, std::move(options))) {}

FencedLock::~FencedLock() { Release(); }

void FencedLock::AsyncAcquire(Callback<v1::Fence> done) {
  const absl::Status joined = contender_->Join(Contender::Mode::kOnce, done);
  if (!joined.ok() && done) done(joined);
}

void FencedLock::Release() {
  if (const Callback<v1::Fence> waiting = contender_->Leave())
    waiting(absl::CancelledError("the wait for the lock was given up"));
}

bool FencedLock::IsHeld() const { return contender_->fence().has_value(); }

Election::Election(KeyValueAccessor& kv, LockOptions options, Callback<v1::Fence> on_change)
    : contender_(std::make_shared<Contender>(kv, std::move(options))) {
  contender_->Join(Contender::Mode::kForGood, std::move(on_change)).IgnoreError();
}

Election::~Election() { contender_->Leave(); }

std::optional<v1::Fence> Election::fence() const { return contender_->fence(); }

Subscription Election::Observe(KeyValueAccessor& kv, std::string name_space,
                               const std::string& name,
                               std::function<void(const std::optional<v1::KeyValue>&)> on_leader,
                               StatusCallback done) {
  const recipes::Line empty(name);
  auto on_change = [line = empty, told = std::optional<Revision>(),
                    on_leader = std::move(on_leader)](const Change<v1::KeyValue>& change) mutable {
    if (!line.Apply(change)) return;
    const v1::KeyValue* leader = line.Oldest();
    const Revision revision = leader == nullptr ? 0 : leader->revision();
    if (std::exchange(told, revision) != revision)
      on_leader(leader == nullptr ? std::nullopt : std::optional(*leader));
  };
  return kv.AsyncSubscribePrefix(std::move(name_space), empty.prefix(), {.mark_first_sync = true},
                                 std::move(on_change), std::move(done));
}

}  // namespace gcs
