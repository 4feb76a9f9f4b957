#pragma once

#include "gcs/v1/job.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexJob(const v1::Job& job, state::IndexKeys& index_keys) {
  IndexRuntime(job.runtime(), index_keys);
  index_keys.Add(kByState, StateValue(job.state()));
  if (job.state() == v1::JOB_STATE_FINISHED) {
    index_keys.Add(kEnded, BigEndian(job.revision()));
    if (!job.has_actors()) index_keys.Add(kUnneeded, BigEndian(job.revision()));
  } else {
    index_keys.Add(kByNode, job.driver().node_id());
  }
}

inline constexpr state::Table<v1::Job, IndexJob> kJobs{kJobsTable, "jobs", kWatchable};

}  // namespace gcs::control
