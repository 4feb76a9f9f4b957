#include "server/ray/heads/joiner.h"

#include <unistd.h>

#include "ray/node.pb.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/heads/roster.h"
#include "server/ray/transport/head_tag.h"

namespace gcs::ray {
namespace {

// It delays each head that replaces a vanished one. Its node's registration is checked at length.
constexpr absl::Duration kRivalPatience = absl::Seconds(1);

absl::Status CheckLeader(const Settings& settings, const wire::CheckAliveReply& reply) {
  GCS_ASSIGN_OR_RETURN(const RayRelease leader, RayRelease::Parse(reply.ray_version()));
  GCS_RETURN_IF_ERROR(settings.release.CheckIsServedAs(leader));
  if (!settings.ElectsHead() || !reply.is_leader()) return absl::OkStatus();
  return FailedPrecondition(
      "the store's leader is a gcsd that knows no spare heads; upgrade that, or unset "
      "RAY_ENABLE_GCS_LEADER_ELECTION");
}

}  // namespace

bool IsOtherHead(const v1::Node& head, const FrontOptions& options) {
  return options.head_id.empty() ? head.host() != options.head_host : head.id() != options.head_id;
}

RivalCheck::RivalCheck(EventLoop& loop, PeerTransport& peers, const v1::Node& rival,
                       const RayRelease& release, std::function<void(const absl::Status&)> done) {
  watch_.emplace(
      loop, peers, rival, RayletWatch::Options{kRivalPatience},
      [this, refusal = RefuseSecondHead(rival, release), done = std::move(done)](bool is_well) {
        watch_.reset();
        done(is_well ? refusal : absl::OkStatus());
      });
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

HeadJoiner::HeadJoiner(EventLoop& loop, PeerTransport& peers, const FrontOptions& options,
                       CallLeader call_leader, std::function<void(const absl::Status&)> done)
    : loop_(loop),
      peers_(peers),
      options_(options),
      settings_(*options.settings),
      call_leader_(std::move(call_leader)),
      done_(std::move(done)) {}

void HeadJoiner::OnLeaderSeen(bool has_loaded_store) {
  if (std::exchange(has_begun_, true)) return;
  // A leader that reads tags calls this head passive, since no node has its id.
  call_leader_(wire::CheckAliveRequest(), HeadTag{OrNil(kNodeId, "")}.ToString(),
               guard_.Wrap([this, has_loaded_store](const absl::StatusOr<std::string>& answer) {
                 if (!GoesOn(answer.status())) return;
                 const absl::Status fit =
                     CheckLeader(settings_, Unpack<wire::CheckAliveReply>(*answer));
                 if (!fit.ok()) return done_(fit);
                 keys_ = KeysOfNewHead(settings_);
                 has_loaded_store || settings_.ElectsHead() ? PutNextKey() : LookForRival();
               }));
}

void HeadJoiner::LookForRival() {
  wire::GetAllNodeInfoRequest request;
  request.add_node_selectors()->set_is_head_node(true);
  request.set_state_filter(wire::GcsNodeInfo::ALIVE);
  call_leader_(
      request, /*head_tag=*/"", guard_.Wrap([this](const absl::StatusOr<std::string>& answer) {
        if (!GoesOn(answer.status())) return;
        const auto heads = Unpack<wire::GetAllNodeInfoReply>(*answer).node_info_list();
        const absl::StatusOr<v1::Node> head = heads.empty() ? NotFound("") : FromRay(heads[0]);
        if (!head.ok() || !IsOtherHead(*head, options_)) return PutNextKey();
        rival_check_.emplace(
            loop_, peers_, *head, settings_.release,
            [this](const absl::Status& status) { status.ok() ? PutNextKey() : done_(status); });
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
