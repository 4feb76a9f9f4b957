#include "server/native/access.h"

#include "base/status.h"
#include "server/access/guard.h"

namespace gcs::rpc {

bool IsStatus(const control::Rule& rule) {
  return rule.method->full_name() == "gcs.v1.AdminService.GetStatus";
}

absl::Status CheckAccess(Access access, const control::Rule& rule) {
  if (access == Access::kFull || IsStatus(rule)) return absl::OkStatus();
  if (access == Access::kStatus) return Unavailable("this server is a standby");
  if (access::OnlyLooks(rule)) return absl::OkStatus();
  return Error(absl::StatusCode::kPermissionDenied, "the read-only token does not allow ",
               rule.method->full_name());
}

}  // namespace gcs::rpc
