#include "server/ray/head.h"

#include <unistd.h>

#include "ray/node.pb.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {
namespace {

absl::Status CheckLeadersRelease(const Settings& settings, const std::string& answer) {
  GCS_ASSIGN_OR_RETURN(const RayRelease leader,
                       RayRelease::Parse(Unpack<wire::CheckAliveReply>(answer).ray_version()));
  return settings.release.CheckIsServedAs(leader);
}

}  // namespace

std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings) {
  std::vector<v1::PutKeyRequest> puts(settings.session_name.empty() ? 1 : 2);
  puts[0].set_key("gcs_pid");
  puts[0].set_value(absl::StrCat(getpid()));
  if (settings.session_name.empty()) return puts;
  // A head that could not read the old name makes up another, and then insists that it is stored.
  puts[1].set_namespace_("session");
  puts[1].set_key("session_name");
  puts[1].set_value(settings.session_name);
  puts[1].mutable_condition()->set_exists(true);
  return puts;
}

void HeadJoiner::OnLeaderSeen() {
  if (std::exchange(has_begun_, true)) return;
  call_leader_(wire::CheckAliveRequest(),
               guard_.Wrap([this](const absl::StatusOr<std::string>& answer) {
                 if (!GoesOn(answer.status())) return;
                 if (const absl::Status fit = CheckLeadersRelease(settings_, *answer); !fit.ok())
                   return done_(fit);
                 keys_ = KeysOfNewHead(settings_);
                 PutNextKey();
               }));
}

void HeadJoiner::PutNextKey() {
  if (keys_.empty()) return done_(absl::OkStatus());
  call_leader_(keys_.back(), guard_.Wrap([this](const absl::StatusOr<std::string>& answer) {
    // ABORTED means that the key's condition does not ask for it.
    if (!absl::IsAborted(answer.status()) && !GoesOn(answer.status())) return;
    keys_.pop_back();
    PutNextKey();
  }));
}

bool HeadJoiner::GoesOn(const absl::Status& status) {
  if (absl::IsUnauthenticated(status)) {
    done_(Within("the leader", status));
  } else if (!status.ok()) {
    has_begun_ = false;
  }
  return status.ok();
}

}  // namespace gcs::ray
