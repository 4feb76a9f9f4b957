#pragma once

#include <string>
#include <vector>

#include "accessors/accessors.h"
#include "accessors/node_info_accessor.h"
#include "proto/label_selector.h"

namespace gcs::cli {

// The live nodes of one runtime, to tell what keeps an actor or a bundle from being placed.
class Room {
 public:
  using Quantities = google::protobuf::Map<std::string, double>;

  static absl::StatusOr<Room> Survey(Accessors& store, v1::NodeRuntime runtime);

  // A sentence without its subject, such as "needs a node, and none is alive."
  std::string Explain(const Quantities& needs, const LabelMap& selector) const;

 private:
  struct Host {
    v1::Node node;
    Quantities available;
  };

  std::vector<Host> hosts_;
};

}  // namespace gcs::cli
