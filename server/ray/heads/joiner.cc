#include "server/ray/heads/joiner.h"

#include <unistd.h>

#include "ray/node.pb.h"
#include "server/ray/convert/records.h"
#include "server/ray/heads/roster.h"
#include "server/ray/transport/head_tag.h"

namespace gcs::ray {
namespace {

absl::Status CheckLeader(const Settings& settings, const wire::CheckAliveReply& reply) {
  GCS_ASSIGN_OR_RETURN(const RayRelease leader, RayRelease::Parse(reply.ray_version()));
  GCS_RETURN_IF_ERROR(settings.release.CheckIsServedAs(leader));
  if (!settings.ElectsHead() || !reply.is_leader()) return absl::OkStatus();
  return FailedPrecondition(
      "the store's leader is a gcsd that knows no spare heads; upgrade that, or unset "
      "RAY_ENABLE_GCS_LEADER_ELECTION");
}

}  // namespace

std::optional<v1::Node> FindRivalHead(const state::Database& durable, const FrontOptions& options) {
  if (!options.settings || options.settings->ElectsHead()) return std::nullopt;
  std::optional<v1::Node> head = FindLiveHead(durable);
  const bool is_ours = head && (options.head_id.empty() ? head->host() == options.head_host
                                                        : head->id() == options.head_id);
  return is_ours ? std::nullopt : head;
}

std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings) {
  if (settings.ElectsHead()) return {};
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
  // A leader that reads tags calls this head passive, since no node has its id.
  call_leader_(wire::CheckAliveRequest(), HeadTag{OrNil(kNodeId, "")}.ToString(),
               guard_.Wrap([this](const absl::StatusOr<std::string>& answer) {
                 if (!GoesOn(answer.status())) return;
                 const absl::Status fit =
                     CheckLeader(settings_, Unpack<wire::CheckAliveReply>(*answer));
                 if (!fit.ok()) return done_(fit);
                 keys_ = KeysOfNewHead(settings_);
                 PutNextKey();
               }));
}

void HeadJoiner::PutNextKey() {
  if (keys_.empty()) return done_(absl::OkStatus());
  call_leader_(keys_.back(), /*head_tag=*/"",
               guard_.Wrap([this](const absl::StatusOr<std::string>& answer) {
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
