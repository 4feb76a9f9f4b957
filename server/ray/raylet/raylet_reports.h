#pragma once

#include <optional>

#include "absl/time/time.h"
#include "ray/node.pb.h"
#include "ray/resource.pb.h"
#include "server/ray/convert/wire.h"
#include "server/state/row_tree.h"

namespace gcs::ray {

// What each live raylet has last said of its load and its state. Few reports are ever read, so they
// stay encoded. Copying it takes constant time, and any thread may use the copy.
class RayletReports {
 public:
  struct Load {
    wire::ResourcesData data;
    // On the loop's monotonic clock.
    absl::Duration time;
  };

  // `reply` is an encoded GetResourceLoadReply.
  void SetLoad(absl::string_view node_id, absl::string_view reply, absl::Duration time);
  void SetSnapshot(absl::string_view node_id, const wire::NodeSnapshot& snapshot);
  void Erase(absl::string_view node_id);

  // A raylet has a load from when its registration is stored. A malformed one is empty.
  std::optional<Load> LoadOf(absl::string_view node_id) const;
  std::optional<wire::NodeSnapshot> SnapshotOf(absl::string_view node_id) const;

 private:
  // A row's revision is the load's time, in microseconds.
  state::RowTree loads_;
  state::RowTree snapshots_;
};

}  // namespace gcs::ray
