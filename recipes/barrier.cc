#include "recipes/barrier.h"

#include "accessors/first_outcome.h"
#include "base/status.h"
#include "recipes/line.h"

namespace gcs {

Subscription AsyncAwaitBarrier(KeyValueAccessor& kv, const BarrierOptions& options,
                               StatusCallback on_open) {
  const FirstOutcome<bool> outcome(
      [on_open = std::move(on_open)](const absl::StatusOr<bool>& opened) {
        if (on_open) on_open(opened.status());
      });
  if (options.member.empty() || absl::StrContains(options.member, '/') || options.members == 0) {
    outcome(
        Invalid("a barrier needs a number of members, and a name without a slash for this one"));
    return {};
  }
  const recipes::Line empty(options.name);
  const std::string key = empty.prefix() + options.member;
  kv.AsyncPut(options.name_space, key, "", {.job_id = options.job_id},
              [outcome](const absl::StatusOr<PutResult>& put) { outcome.OnError()(put.status()); });
  auto on_change = [line = empty, members = options.members,
                    outcome](const Change<v1::KeyValue>& change) mutable {
    if (line.Apply(change) && line.keys().size() >= members) outcome(true);
  };
  return kv.AsyncSubscribePrefix(options.name_space, empty.prefix(), {.mark_first_sync = true},
                                 std::move(on_change), outcome.OnError());
}

}  // namespace gcs
