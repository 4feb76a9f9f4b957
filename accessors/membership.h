#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gcs/v1/node.pb.h"
#include "subscription.h"

namespace gcs {

// A local copy of the nodes, kept up to date for as long as it exists. Any thread may read it, and
// no read goes to the server. Get one from NodeInfoAccessor::AsyncCacheMembership.
class [[nodiscard]] Membership {
 public:
  // An empty one.
  Membership();
  Membership(ChangeCallback<v1::Node> on_change,
             absl::FunctionRef<Subscription(ChangeCallback<v1::Node>)> subscribe);

  // Also finds a dead node, for as long as the server keeps its record.
  std::optional<v1::Node> Get(const std::string& node_id) const;
  bool IsAlive(const std::string& node_id) const;
  // In the order of their ids.
  std::vector<v1::Node> Alive() const;

 private:
  struct Nodes;

  std::shared_ptr<Nodes> nodes_;
  Subscription subscription_;
};

}  // namespace gcs
