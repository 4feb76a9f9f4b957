#pragma once

#include <string>
#include <vector>

#include "gcs/v1/group.pb.h"
#include "proto/label_selector.h"
#include "server/entities/common/amounts.h"

namespace gcs::control {

// The same for requests that ask the same of a node.
std::string DemandKey(const Amounts& amounts, const LabelMap& selector);

// What a group's unplaced bundles ask for, with equal bundles counted together.
struct Shape {
  // What has to go to one node, `count` times: a bundle or, for STRICT_PACK, all of them.
  struct Demand {
    Amounts amounts{};
    std::vector<LabelSelector> selectors{};
    std::vector<int> bundles{};
    size_t count = 0;
  };

  explicit Shape(const v1::PlacementGroup& group);

  // The largest first.
  std::vector<Demand> demands;
  // Groups with the same key fit, or do not, on the same nodes.
  std::string key;
};

// Of these amounts, the resource that is usually the scarcest. Empty if there are none.
std::string Scarcest(const Amounts& amounts);

}  // namespace gcs::control
