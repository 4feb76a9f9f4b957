#pragma once

#include "explain/job_summary.h"
#include "explain/source.h"
#include "gcs/v1/worker.pb.h"

// Sentences that say what state a record is in and why, from it and the records that it names.
namespace gcs::explain {

using Explanation = absl::StatusOr<std::vector<std::string>>;

Explanation Explain(Source& source, const v1::Actor& actor);
Explanation Explain(Source& source, const v1::PlacementGroup& group);
Explanation Explain(Source& source, const v1::Node& node);
Explanation Explain(Source& source, const v1::Worker& worker);
Explanation Explain(Source& source, const v1::Task& task);
// For a task of which there are only events, as with Ray's.
Explanation Explain(Source& source, const v1::TaskEvents& attempt);
// How it has ended, and its actors. JobSummary has its tasks.
Explanation Explain(Source& source, const v1::Job& job);

}  // namespace gcs::explain
