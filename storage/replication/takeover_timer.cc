#include "storage/replication/takeover_timer.h"

#include <algorithm>
#include <utility>

namespace gcs::storage {

bool TakeoverTimer::Observe(const Head& head, absl::Duration now) {
  const bool is_first = !std::exchange(has_looked_, true);
  const bool has_changed = head.claim.epoch != epoch_ || head.beat != beat_;
  // What has held up this server for so long may have held up the leader too, unless every look
  // takes that long.
  const absl::Duration gap = now - std::exchange(last_look_, now);
  const bool was_away = gap > std::max(timing_.lease, 2 * last_gap_);
  last_gap_ = is_first ? absl::ZeroDuration() : gap;
  if (is_first || has_changed || was_away || was_interrupted_) silent_since_ = now;
  if (has_changed) follows_outage_ = false;
  if (std::exchange(was_interrupted_, false)) follows_outage_ = true;
  epoch_ = head.claim.epoch;
  beat_ = head.beat;
  epoch_number_ = std::max(epoch_number_, epoch_.number);
  return has_changed && !is_first && head.claim.lease > absl::ZeroDuration();
}

bool TakeoverTimer::MayTake(const Head& head, const WriteLineage& own) const {
  const bool knows_more = own.position() != head.position || head.records_missing;
  const bool may_lack_writes = (timing_.doubts_empty_store && head.claim.epoch.number == 0) ||
                               head.store_process_changed ||
                               head.claim.epoch.number < epoch_number_ || head.IsUnderRepair();
  absl::Duration wait = head.claim.lease;
  if (knows_more || follows_outage_) wait = std::max(wait, timing_.grace);
  // The leader comes first, and then a standby that has what the store lacks.
  if (may_lack_writes && !knows_more) wait = std::max(wait, timing_.grace + timing_.lease);
  return last_look_ - silent_since_ >= wait;
}

}  // namespace gcs::storage
