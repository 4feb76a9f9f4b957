#pragma once

#include "gcs/v1/job.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexJob(const v1::Job& job, state::Terms& terms) {
  IndexRuntime(job.runtime(), terms);
  terms.Add(kByState, StateTerm(job.state()));
  if (job.state() == v1::JOB_STATE_FINISHED) {
    terms.Add(kEnded, BigEndian(job.revision()));
    if (!job.has_actors()) terms.Add(kUnneeded, BigEndian(job.revision()));
  } else {
    terms.Add(kByNode, job.driver().node_id());
  }
}

inline constexpr state::Table<v1::Job, IndexJob> kJobs{kJobsTable, "jobs", kWatchable};

}  // namespace gcs::control
