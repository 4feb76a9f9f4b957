#pragma once

#include "gcs/v1/job.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexJob(const v1::Job& job, state::Terms& terms);
inline constexpr state::Table<v1::Job, IndexJob> kJobs{kJobsTable, "jobs", kWatchable};

void AddJobRules(Rules& rules);

// For each job under the dead node in kByNode.
void FinishJobOfDeadNode(Context& context, absl::string_view node_id, const state::Row& job);

}  // namespace gcs::control
