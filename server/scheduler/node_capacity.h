#pragma once

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "gcs/v1/node.pb.h"
#include "server/entities/common/amounts.h"
#include "server/state/row.h"

namespace gcs::control {

// A live node, as a place for actors and bundles: what it has, and what of that is free.
class NodeCapacity {
 public:
  // `report` holds an encoded v1::NodeResources.
  void SetReport(state::Row report);

  int64_t Total(const std::string& resource) const { return Reported(resource).total; }
  // The last report, corrected by what the server has placed and released since.
  int64_t Available(const std::string& resource) const;

  v1::Node node;
  // What the server has placed there, now and when the report came.
  Amounts held;
  Amounts held_at_report;

 private:
  struct Resource {
    int64_t total = 0;
    int64_t available = 0;
  };

  Resource Reported(const std::string& name) const;

  // It stays encoded: a report lists resources for each bundle, and few of them are asked for
  // before the next report comes.
  state::Row report_;
  // What has been read of it. The names lie in its bytes.
  mutable absl::flat_hash_map<absl::string_view, Resource> read_;
  mutable int searches_ = 0;
};

}  // namespace gcs::control
