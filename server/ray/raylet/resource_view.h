#pragma once

#include <optional>
#include <string>

#include "ray/node.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

// What the server needs of a raylet's ResourceViewSyncMessage. Thousands come each second, and most
// of their bytes are two maps, which are therefore checked and copied but not decoded.
struct ResourceView {
  // Nothing if it is malformed.
  static std::optional<ResourceView> Read(const std::string& encoded);

  // An encoded v1::NodeResources that has the two maps.
  std::string resources;
  // A hash of what the node can ever offer: its totals, and whether it drains.
  uint64_t capacity = 0;
  wire::NodeSnapshot snapshot;
  // Set if it drains.
  std::optional<int64_t> drain_deadline_ms;
};

}  // namespace gcs::ray
