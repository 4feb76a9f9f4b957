#pragma once

#include "absl/container/btree_map.h"
#include "ray/node.pb.h"
#include "server/engine/record_events.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

// The stored nodes' addresses, ready to be sent. Each raylet that starts asks for all of them, so
// converting them each time would be work for each pair of nodes. It belongs to the loop.
class NodeAddresses {
 public:
  void OnNode(const control::NodeEvent& node);

  // The encoded reply, with the live nodes first, and then the latest deaths.
  std::string List(const wire::GetAllNodeAddressAndLivenessRequest& request) const;

 private:
  struct Entry {
    // It holds just this node. Several in a row make a reply that holds them all.
    std::string reply;
    Revision revision;
  };
  using Entries = absl::btree_map<std::string, Entry>;

  // By node id.
  Entries live_;
  Entries dead_;
};

}  // namespace gcs::ray
