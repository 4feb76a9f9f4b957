#pragma once

#include "ray/actor.pb.h"
#include "ray/group.pb.h"
#include "ray/job.pb.h"
#include "ray/node.pb.h"
#include "ray/worker.pb.h"
#include "server/engine/environment.h"
#include "server/ray/convert/wire.h"

// Turns what Ray's own server has stored into records of the core, for a server that does not yet
// serve. Call these in the order in which they stand. Importing something twice does no harm.
namespace gcs::ray {

absl::Status Import(const control::Environment& env, const wire::GcsNodeInfo& info);
absl::Status Import(const control::Environment& env, const wire::JobTableData& data);
absl::Status Import(const control::Environment& env, const wire::WorkerTableData& data);
absl::Status Import(const control::Environment& env, const wire::PlacementGroupTableData& data);
// `spec` is the encoded task that constructs the actor, and empty if there is none.
absl::Status Import(const control::Environment& env, const wire::ActorTableData& data,
                    const std::string& spec);
absl::Status ImportKey(const control::Environment& env, absl::string_view name_space,
                       absl::string_view key, absl::string_view value);
void FinishImport(const control::Environment& env, uint64_t last_job_number);

}  // namespace gcs::ray
