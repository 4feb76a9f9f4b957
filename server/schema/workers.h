#pragma once

#include "gcs/v1/worker.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexWorker(const v1::Worker& worker, state::IndexKeys& index_keys) {
  IndexRuntime(worker.runtime(), index_keys);
  index_keys.Add(kByNode, worker.node_id());
  index_keys.Add(kByJob, worker.job_id());
  index_keys.Add(kByState, StateValue(worker.state()));
  if (worker.state() == v1::WORKER_STATE_DEAD) index_keys.Add(kEnded, BigEndian(worker.revision()));
}

inline constexpr state::Table<v1::Worker, IndexWorker> kWorkers{kWorkersTable, "workers",
                                                                kWatchable};

}  // namespace gcs::control
