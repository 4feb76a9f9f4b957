#include "server/ray/raylet/raylet_reports.h"

#include "ray/raylet.pb.h"
#include "server/engine/request_limits.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {

void RayletReports::SetLoad(absl::string_view node_id, absl::string_view reply,
                            absl::Duration time) {
  loads_.Put({node_id, static_cast<Revision>(absl::ToInt64Microseconds(time)), reply});
}

void RayletReports::SetSnapshot(absl::string_view node_id, const wire::NodeSnapshot& snapshot) {
  snapshots_.Put({node_id, 0, snapshot.SerializeAsString()});
}

void RayletReports::Erase(absl::string_view node_id) {
  loads_.Erase(node_id);
  snapshots_.Erase(node_id);
}

std::optional<RayletReports::Load> RayletReports::LoadOf(absl::string_view node_id) const {
  const state::Row& row = loads_.Find(node_id);
  if (!row) return std::nullopt;
  wire::GetResourceLoadReply reply;
  if (!control::ParseRequest(std::string(row.value()), {SIZE_MAX}, reply).ok()) reply.Clear();
  return Load{std::move(*reply.mutable_resources()), absl::Microseconds(row.revision())};
}

std::optional<wire::NodeSnapshot> RayletReports::SnapshotOf(absl::string_view node_id) const {
  const state::Row& row = snapshots_.Find(node_id);
  if (!row) return std::nullopt;
  return Unpack<wire::NodeSnapshot>(std::string(row.value()));
}

}  // namespace gcs::ray
