#pragma once

#include "absl/time/time.h"
#include "ray/events.pb.h"
#include "ray/export.pb.h"
#include "ray/job.pb.h"
#include "ray/node.pb.h"
#include "server/ray/convert/wire.h"

// Ray's records as its two kinds of export event have them.
namespace gcs::ray {

using wire::events::RayEvent;
using RestartReason = wire::events::ActorLifecycleEvent::RestartReason;

// For the aggregator.
RayEvent Definition(absl::Time now, const wire::GcsNodeInfo& node);
RayEvent Definition(absl::Time now, const wire::ActorTableData& actor);
RayEvent Definition(absl::Time now, const wire::JobTableData& job);
RayEvent Definition(absl::Time now, const wire::WorkerTableData& worker);
RayEvent Transition(absl::Time now, const wire::GcsNodeInfo& node, bool is_draining);
RayEvent Transition(absl::Time now, const wire::ActorTableData& actor, RestartReason reason);
RayEvent Transition(absl::Time now, const wire::JobTableData& job);
RayEvent Transition(absl::Time now, const wire::WorkerTableData& worker);

// For the files.
std::unique_ptr<wire::ExportNodeData> ForFile(const wire::GcsNodeInfo& node);
std::unique_ptr<wire::ExportActorData> ForFile(const wire::ActorTableData& actor);
std::unique_ptr<wire::ExportDriverJobEventData> ForFile(const wire::JobTableData& job);

}  // namespace gcs::ray
