#pragma once

#include "gcs/v1/worker.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddWorkerRules(Rules& rules);

// Checks and stores what a worker says of itself, from either front.
absl::Status AdmitWorker(Context& context, v1::Worker& worker);

// These two store the record.
void EndWorker(Context& context, v1::Worker& worker, v1::WorkerExitType type, std::string detail);
void EndWorkerIfLive(Context& context, absl::string_view worker_id, v1::WorkerExitType type,
                     std::string detail);

// For each worker under the dead node in kByNode.
void EndWorkerOfDeadNode(Context& context, absl::string_view node_id, const state::Row& worker);

}  // namespace gcs::control
