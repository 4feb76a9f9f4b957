#pragma once

#include "accessors/task_info_accessor.h"
#include "client/internal/stub.h"

namespace gcs::client {

// As TaskInfoAccessor::AsyncClaim.
void ClaimTasks(const Stub& stub, ClaimOptions options, Callback<std::vector<ClaimedTask>> done);
// Ends the lease's term, if this client has one. Call it before the task is given back.
void EndClaim(Engine& engine, const std::string& task_id, uint64_t token);

}  // namespace gcs::client
