#pragma once

#include "base/limits.h"
#include "gcs/v1/common.pb.h"

namespace gcs::control {

// How the nodes of one runtime differ from another's, as far as the core has to know. Unlike a
// Runtime, this is also known to rules and to standbys.
struct RuntimeTraits {
  // Of a node, job, worker, actor or group.
  size_t max_record_bytes = kMaxRecordBytes;
  // A node stops the workers in a bundle that it frees, and reports their ends.
  bool stops_workers_of_freed_bundles = false;
  // A worker obeys a stop only under the id of the actor that it has, which may still be none.
  bool stops_workers_by_actor_id = false;
  // A node's reports have totals of their own, with the resources of its bundles among them.
  bool reports_totals = false;
};

constexpr RuntimeTraits TraitsOf(v1::NodeRuntime runtime) {
  if (runtime != v1::NODE_RUNTIME_RAY) return {};
  // A record of Ray holds Ray's own message too, and its callers know of no limit.
  return {.max_record_bytes = 8 * kMiB,
          .stops_workers_of_freed_bundles = true,
          .stops_workers_by_actor_id = true,
          .reports_totals = true};
}

}  // namespace gcs::control
