#include "server/access/kinds.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/objects.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::access {
namespace {

// In the order of Kind.
constexpr KindSpec kSpecs[] = {
    {Kind::kKeys, &control::kKeySessions, "session_id"},
    {Kind::kNodes, &control::kNodes, "node_id"},
    {Kind::kJobs, &control::kJobs, "job_id"},
    {Kind::kWorkers, &control::kWorkers, "worker_id", "node_id"},
    {Kind::kActors, &control::kActors, "actor_id"},
    {Kind::kGroups, &control::kGroups, "group_id"},
    {Kind::kTasks, &control::kTasks, "task_id", "job_id"},
    {Kind::kObjects, &control::kObjects, "object_id", "node_id"},
    {Kind::kChannels},
    {Kind::kErrors, nullptr, "", "job_id"},
    {Kind::kAdmin},
};

constexpr std::pair<absl::string_view, Kind> kServices[] = {
    {"KeyValueService", Kind::kKeys},
    {"NodeInfoService", Kind::kNodes},
    {"NodeCommandService", Kind::kNodes},
    {"JobInfoService", Kind::kJobs},
    {"WorkerInfoService", Kind::kWorkers},
    {"ActorInfoService", Kind::kActors},
    {"PlacementGroupInfoService", Kind::kGroups},
    {"TaskInfoService", Kind::kTasks},
    {"ObjectInfoService", Kind::kObjects},
    {"ChannelService", Kind::kChannels},
    {"ErrorInfoService", Kind::kErrors},
};

}  // namespace

const KindSpec& SpecOf(Kind kind) { return kSpecs[static_cast<int>(kind)]; }

const KindSpec& KindServedBy(const google::protobuf::ServiceDescriptor& service) {
  for (const auto& [name, kind] : kServices) {
    if (name == service.name()) return SpecOf(kind);
  }
  return SpecOf(Kind::kAdmin);
}

const KindSpec* KindNamedBy(absl::string_view name) {
  const auto* found = std::ranges::find_if(kSpecs, [&](const KindSpec& kind) {
    return kind.table != nullptr && absl::EndsWith(absl::StripSuffix(name, "s"), kind.id_field);
  });
  return found == std::end(kSpecs) ? nullptr : found;
}

}  // namespace gcs::access
