#pragma once

#include "server/entities/groups/life.h"
#include "server/schema/groups.h"

namespace gcs::control {

// Groups' bundles by node, for work that goes through the nodes. Without it, a group that spans
// them all would be decoded once for each.
class BundleCache {
 public:
  // It lasts until Clear, or until another revision of the group is asked for.
  const NodeBundles& Of(const state::Row& group) {
    Entry& entry = entries_[std::string(group.key())];
    if (!entry.row || entry.row.revision() != group.revision())
      entry = {group, BundlesByNode(kGroups.Decode(group))};
    return entry.bundles;
  }

  void Clear() { entries_.clear(); }

 private:
  struct Entry {
    state::Row row;
    NodeBundles bundles;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace gcs::control
