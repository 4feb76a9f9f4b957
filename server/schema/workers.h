#pragma once

#include "gcs/v1/worker.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexWorker(const v1::Worker& worker, state::Terms& terms) {
  IndexRuntime(worker.runtime(), terms);
  terms.Add(kByNode, worker.node_id());
  terms.Add(kByJob, worker.job_id());
  terms.Add(kByState, StateTerm(worker.state()));
  if (worker.state() == v1::WORKER_STATE_DEAD) terms.Add(kEnded, BigEndian(worker.revision()));
}

inline constexpr state::Table<v1::Worker, IndexWorker> kWorkers{kWorkersTable, "workers",
                                                                kWatchable};

}  // namespace gcs::control
