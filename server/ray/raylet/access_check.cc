#include "server/ray/raylet/access_check.h"

#include "absl/strings/match.h"
#include "base/log.h"
#include "grpc/health/v1/health.pb.h"
#include "net/grpc_bytes.h"
#include "proto/methods.h"
#include "ray/raylet.pb.h"
#include "server/ray/config/token.h"
#include "server/ray/convert/records.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

constexpr size_t kRayletsAsked = 3;
// One could come from a proxy that is starting, and would end a server that is fit.
constexpr int kRefusalsBelieved = 4;
// The first look holds up the server's start for this long if all of them hang.
constexpr absl::Duration kTimeout = absl::Seconds(1);
constexpr absl::Duration kLookEvery = absl::Seconds(1);

}  // namespace

AccessCheck::AccessCheck(const control::Environment& env, PeerTransport& transport,
                         const FrontOptions& options, Work on_fit,
                         std::function<void(const absl::Status&)> on_unfit)
    : env_(env),
      transport_(transport),
      options_(options),
      on_fit_(std::move(on_fit)),
      on_unfit_(std::move(on_unfit)),
      look_(env.loop, [this] { Look(); }) {}

void AccessCheck::Stop() {
  for (Question& question : questions_) question.call = {};
  look_.Stop();
}

void AccessCheck::Look() {
  std::vector<state::Row> nodes;
  env_.durable.ForEach(OfRay(control::kNodes), [&](const state::Row& row) {
    if (control::IsLive(row)) nodes.push_back(row);
  });
  questions_.clear();
  refusal_ = absl::OkStatus();
  doubt_ = nodes.empty() ? absl::OkStatus() : CompareWithStoredSettings();
  while (!nodes.empty() && questions_.size() < kRayletsAsked) {
    std::swap(nodes[env_.random.Below(nodes.size())], nodes.back());
    Ask(control::kNodes.Decode(nodes.back()));
    nodes.pop_back();
  }
  unanswered_ = questions_.size();
  if (unanswered_ == 0) EndLook();
}

// A health check needs no token, and shows that no raylet of another cluster has the port by now.
void AccessCheck::Ask(const v1::Node& node) {
  const HostPort address{node.host(), static_cast<int>(node.port())};
  Question& question =
      questions_.emplace_back(address.ToString(), transport_.Connect(address, RayConfig()));
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(Hex(node.id()));
  question.call = question.channel->Call(
      MethodTaking<decltype(request)>(), ToBuffer(request), kTimeout,
      [this, &question](const absl::StatusOr<std::string>& answer) {
        answer.ok() ? OnIdentified(question) : OnUnreached(question, answer.status());
      });
}

void AccessCheck::OnIdentified(Question& question) {
  wire::IsLocalWorkerDeadRequest request;
  request.set_worker_id(OrNil(kWorkerId, ""));
  question.call = question.channel->Call(
      MethodTaking<wire::IsLocalWorkerDeadRequest>(), ToBuffer(request), kTimeout,
      [this, &question](const absl::StatusOr<std::string>& answer) {
        OnAnswer(question, answer.status());
      });
}

void AccessCheck::OnAnswer(Question& question, const absl::Status& status) {
  if (absl::IsUnauthenticated(status)) {
    if (++question.refusals < kRefusalsBelieved) return OnIdentified(question);
    return on_unfit_(FailedPrecondition(
        "the raylet at ", question.address,
        options_.has_token ? " refuses this server's token" : " asks for a token",
        "; give the server the token that Ray uses"));
  }
  if (!status.ok()) return OnUnreached(question, status);
  if (const absl::Status difference = CompareWithStoredSettings(); !difference.ok())
    return on_unfit_(difference);
  has_reached_raylet_ = true;
  doubt_ = absl::OkStatus();
  EndLook();
}

void AccessCheck::OnUnreached(const Question& question, const absl::Status& status) {
  if (has_reached_raylet_) return;
  const std::string what =
      absl::StrCat("cannot talk to the raylet at ", question.address, ": ", status.message());
  // gRPC has no code for either. The second is how a port with TLS meets a caller without.
  const auto says = [&](const char* text) { return absl::StrContains(status.message(), text); };
  if (says("handshake failed")) {
    refusal_ = FailedPrecondition(what);
    doubt_.Update(refusal_);
  } else if (says("Socket closed") || says("reset by peer")) {
    refusal_.Update(CompareWithStoredSettings());
  }
  if (--unanswered_ > 0) return;
  // A head that Ray starts with new certificates begins a new cluster.
  if (!refusal_.ok() && !options_.settings) return on_unfit_(refusal_);
  if (!std::exchange(has_warned_, true)) Log(Severity::kWarning, what);
  EndLook();
}

void AccessCheck::EndLook() {
  if (!has_reached_raylet_) look_.FireWithin(kLookEvery);
  if (Work on_fit = std::exchange(on_fit_, nullptr)) on_fit();
}

void AccessCheck::OnLeaderSeen() {
  if (!doubt_.ok()) on_unfit_(doubt_);
}

absl::Status AccessCheck::CompareWithStoredSettings() const {
  const state::Row& row = env_.durable.Find(control::kSettings, kSettingsKey);
  // A server that Ray has started has Ray's settings.
  if (!row || options_.settings) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const Settings stored, Settings::Decode(row.value()));
  if (stored.is_assumed) return absl::OkStatus();
  const auto compare = [](const char* what, bool of_ray, bool ours) {
    if (of_ray == ours) return absl::OkStatus();
    return FailedPrecondition("this Ray cluster ", of_ray ? "uses " : "does not use ", what,
                              ", and this server ", ours ? "does" : "does not");
  };
  GCS_RETURN_IF_ERROR(compare("TLS", stored.config.use_tls, options_.has_tls));
  return compare("a token", UsesToken(stored), options_.has_token);
}

}  // namespace gcs::ray
