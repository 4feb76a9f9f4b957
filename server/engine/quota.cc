#include "server/engine/quota.h"

#include <algorithm>

#include "base/status.h"
#include "server/schema/schema.h"

namespace gcs::control {
namespace {

constexpr int64_t kSmallGrowth = 4 * kKiB;

bool AddsRecord(const state::Change& change) {
  return !change.before && change.table->watchable && change.table->id != kTaskLeasesTable;
}

}  // namespace

absl::Status CheckQuota(const Context& context, int64_t weight_before) {
  const uint64_t quota = context.world.options.memory_quota;
  int64_t weight = context.world.durable.weight();
  for (const StagedValue& value : context.unstaged) weight += std::ssize(value.source);
  if (weight <= weight_before || static_cast<uint64_t>(weight) <= quota) return absl::OkStatus();
  if (weight - weight_before <= kSmallGrowth && weight - quota <= quota / 10 &&
      std::ranges::none_of(context.txn.changes(), AddsRecord)) {
    return absl::OkStatus();
  }
  return Exhausted("the store holds ", weight_before, " bytes, and its memory quota of ", quota,
                   " has no room for this; delete something, or raise --memory-quota");
}

}  // namespace gcs::control
