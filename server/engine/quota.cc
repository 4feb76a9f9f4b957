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

bool HasRoom(uint64_t quota, const Growth& growth) {
  const auto& [before, after, changes, is_urgent] = growth;
  if (after <= before || static_cast<uint64_t>(after) <= quota) return true;
  const bool is_small = after - before <= kSmallGrowth && std::ranges::none_of(changes, AddsRecord);
  return (is_small || is_urgent) && after - quota <= quota / 10;
}

absl::Status CheckQuota(uint64_t quota, const Growth& growth) {
  if (HasRoom(quota, growth)) return absl::OkStatus();
  return Exhausted("the store holds ", growth.before, " bytes, and its memory quota of ", quota,
                   " has no room for this; delete something, or raise --memory-quota");
}

}  // namespace gcs::control
