#include "accessors/placement_group_info_accessor.h"

#include "accessors/first_outcome.h"

namespace gcs {

Subscription PlacementGroupInfoAccessor::AsyncWaitUntilReady(
    std::string group_id, Callback<v1::PlacementGroup> on_ready) {
  const FirstOutcome<v1::PlacementGroup> outcome(std::move(on_ready));
  const auto on_change = [outcome](const Change<v1::PlacementGroup>& change) {
    const v1::PlacementGroupState state = change.record.state();
    if (change.type == ChangeType::kDelete || state == v1::PLACEMENT_GROUP_STATE_REMOVED) {
      outcome(absl::FailedPreconditionError("the placement group was removed"));
    } else if (state == v1::PLACEMENT_GROUP_STATE_CREATED) {
      outcome(change.record);
    }
  };
  return AsyncSubscribe(std::move(group_id), on_change, outcome.OnError());
}

}  // namespace gcs
