#include "server/native/access.h"

#include "base/status.h"
#include "server/engine/rule.h"

namespace gcs::rpc {

bool IsStatus(const control::Rule& rule) {
  return rule.method->full_name() == "gcs.v1.AdminService.GetStatus";
}

absl::Status CheckAccess(Access access, const control::Rule& rule) {
  if (access == Access::kFull || IsStatus(rule)) return absl::OkStatus();
  const std::string& name = rule.method->full_name();
  if (access == Access::kStatus) return Unavailable("this server is a standby");
  // Whoever watches a node's commands counts as that node.
  const bool only_looks = rule.kind == v1::METHOD_KIND_READ ||
                          (rule.watch && name != "gcs.v1.NodeCommandService.Watch");
  if (only_looks) return absl::OkStatus();
  return Error(absl::StatusCode::kPermissionDenied, "the read-only token does not allow ", name);
}

}  // namespace gcs::rpc
