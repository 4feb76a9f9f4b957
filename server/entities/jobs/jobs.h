#pragma once

#include "gcs/v1/job.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddJobRules(Rules& rules);

// In kCounters.
inline constexpr char kLastJobNumber[] = "last_job_number";

absl::StatusOr<uint32_t> IssueJobNumber(Context& context);

// Checks and stores a job whose id is new, from either front.
absl::Status AdmitJob(Context& context, v1::Job& job);

// Stores the record.
void FinishJob(Context& context, v1::Job& job, v1::JobEndReason reason, std::string message);

// Keeps `has_actors` right after one of the job's actors was added or destroyed.
void RecountActorsOfJob(Context& context, absl::string_view job_id);

// For each job under the dead node in kByNode.
void FinishJobOfDeadNode(Context& context, absl::string_view node_id, const state::Row& job);

}  // namespace gcs::control
