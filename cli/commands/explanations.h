#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accessors/accessors.h"
#include "gcs/v1/actor.pb.h"
#include "gcs/v1/group.pb.h"
#include "gcs/v1/node.pb.h"
#include "gcs/v1/task.pb.h"

// Sentences that say what state a record is in and why, from it and the records that it names.
namespace gcs::cli {

using Explanation = absl::StatusOr<std::vector<std::string>>;

Explanation Explain(Accessors& store, const v1::Actor& actor);
Explanation Explain(Accessors& store, const v1::PlacementGroup& group);
Explanation Explain(Accessors& store, const v1::Node& node);
Explanation Explain(Accessors& store, const v1::Task& task);
// For a task of which there are only events, as with Ray's.
Explanation Explain(Accessors& store, const v1::TaskEvents& attempt);

}  // namespace gcs::cli
