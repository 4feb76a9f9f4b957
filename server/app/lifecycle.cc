#include "server/app/lifecycle.h"

#include "absl/strings/escaping.h"
#include "base/log.h"
#include "server/ray/front.h"
#include "server/ray/heads/joiner.h"
#include "server/ray/heads/roster.h"
#include "server/ray/raylet/access_check.h"

namespace gcs {
namespace {

constexpr absl::Duration kUnreachablePause = absl::Milliseconds(250);
// A leader that hands over first lets its answer leave, and then gives the standbys a head start.
constexpr absl::Duration kLastAnswers = absl::Milliseconds(20);
constexpr absl::Duration kHeadStart = absl::Seconds(1);

}  // namespace

ServerLifecycle::ServerLifecycle(EventLoop& loop, Random& random, Core::Background background,
                                 ray::PeerTransport& peers, Platform& platform, Options options)
    : loop_(loop),
      random_(random),
      background_(background),
      peers_(peers),
      platform_(platform),
      options_(std::move(options)),
      give_up_(loop.Monotonic() + options_.store_patience),
      open_(loop, [this] { platform_.RunBlocking([this] { OpenStore(); }); }),
      step_down_(loop, [this] { Stop(Aborted("handing over, as asked")); }) {
  open_.FireWithin(options_.pause);
}

ServerLifecycle::~ServerLifecycle() = default;

bool ServerLifecycle::Enter(State next) {
  if (state_ == State::kStopped) return false;
  GCS_CHECK(next == State::kStopped || static_cast<int>(next) == static_cast<int>(state_) + 1);
  state_ = next;
  return true;
}

void ServerLifecycle::OpenStore() {
  auto backend = platform_.OpenStore();
  if (!backend.ok()) return AwaitStore(backend.status());
  Core::Events events{.ready = [this] { TakeOver(); },
                      .failed = [this](const absl::Status& status) { Stop(status); },
                      .leader_seen = [this](const std::string& address) { OnLeaderSeen(address); },
                      .step_down = [this] { StepDownSoon(); }};
  platform_.OnLoading(events);
  auto core = Core::Load(loop_, random_, background_, *std::move(backend), options_.core,
                         std::move(events));
  if (!core.ok()) {
    give_up_ = absl::InfiniteDuration();
    return AwaitStore(core.status());
  }
  if (options_.only_joins && (*core)->tables().cluster_id.empty())
    return AwaitStore(Exhausted("it holds no cluster yet, and this server only joins one"));
  StopOnError(CheckCluster((*core)->tables().cluster_id));
  if (!Enter(State::kCheckingAccess)) return;
  core_ = *std::move(core);
  platform_.OnLoaded(*core_);
  if (state_ == State::kStopped) return;
  options_.checks_access ? CheckAccess() : StandBy();
}

absl::Status ServerLifecycle::CheckCluster(const std::string& id) const {
  const std::string& expected = options_.expected_cluster_id;
  if (expected.empty() || id == expected) return absl::OkStatus();
  return FailedPrecondition(
      "the store holds ", id.empty() ? "no cluster" : "the cluster 0x" + absl::BytesToHexString(id),
      ", and --expect-cluster-id is 0x", absl::BytesToHexString(expected));
}

void ServerLifecycle::AwaitStore(const absl::Status& obstacle) {
  if (state_ == State::kStopped) return;
  const bool is_busy = absl::IsResourceExhausted(obstacle) || absl::IsAborted(obstacle);
  // A server that has once been let in takes even a refused login for an outage.
  const bool is_away = absl::IsUnavailable(obstacle) ||
                       (give_up_ == absl::InfiniteDuration() &&
                        (absl::IsUnauthenticated(obstacle) || absl::IsPermissionDenied(obstacle)));
  if (!is_busy && !(is_away && loop_.Monotonic() < give_up_)) return Stop(obstacle);
  if (std::exchange(obstacle_, obstacle) != obstacle)
    Log(Severity::kWarning, "waiting for the store: ", obstacle.message());
  open_.FireWithin(is_busy ? options_.busy_pause : kUnreachablePause);
  platform_.OnStoreUnavailable(obstacle);
}

void ServerLifecycle::CheckAccess() {
  access_check_ = std::make_unique<ray::AccessCheck>(
      core_->env(), peers_, options_.ray, [this] { CheckRivalHead(); },
      [this](const absl::Status& why) { Stop(Within("this server will not lead", why)); });
  access_check_->Start();
}

void ServerLifecycle::CheckRivalHead() {
  const std::optional<ray::Settings>& settings = options_.ray.settings;
  if (!settings) return StandBy();
  const state::Database& durable = core_->env().durable;
  const std::optional<v1::Node> head = ray::FindLiveHead(durable);
  if (!head || !ray::IsOtherHead(*head, options_.ray) ||
      (settings->ElectsHead() && ray::CanBePassive(durable, head->id()))) {
    return StandBy();
  }
  rival_check_ = std::make_unique<ray::RivalCheck>(
      loop_, peers_, *head, settings->release,
      [this](const absl::Status& status) { status.ok() ? StandBy() : Stop(status); });
}

void ServerLifecycle::StandBy() {
  if (!Enter(State::kStandingBy)) return;
  const absl::Status status = core_->Start();
  // An import reads from a server, which may have gone away meanwhile.
  StopOnError(absl::IsUnavailable(status) ? Aborted(status.message()) : status);
}

void ServerLifecycle::OnLeaderSeen(const std::string& address) {
  if (state_ == State::kStandingBy && access_check_) access_check_->OnLeaderSeen();
  if (state_ == State::kStandingBy) platform_.OnLeaderSeen(address);
}

void ServerLifecycle::TakeOver() {
  if (!Enter(State::kTakingOver)) return;
  access_check_.reset();
  const absl::StatusOr<ray::Front*> front = core_->AddRay(peers_, options_.ray);
  if (!front.ok()) return Stop(front.status());
  (*front)->Start([this, front = *front](const absl::Status& status) {
    status.ok() ? Serve(*front) : Stop(status);
  });
}

void ServerLifecycle::Serve(ray::Front& front) {
  if (Enter(State::kServing)) StopOnError(platform_.OnServing(*core_, front));
}

void ServerLifecycle::StepDownSoon() {
  has_stepped_down_ = true;
  step_down_.FireWithin(kLastAnswers);
}

void ServerLifecycle::StopOnError(const absl::Status& status) {
  if (!status.ok()) Stop(status);
}

void ServerLifecycle::Stop(const absl::Status& why) {
  if (!Enter(State::kStopped)) return;
  ending_ = why;
  open_.Stop();
  if (access_check_) access_check_->Stop();
  rival_check_.reset();
  core_ ? core_->Resign([this] { platform_.OnStopped(); }) : platform_.OnStopped();
}

absl::Status ServerLifecycle::trouble() const {
  return core_ ? core_->env().role.backend().health().problem : obstacle_;
}

std::optional<ServerLifecycle::Options> ServerLifecycle::NextOptions() const {
  if (!absl::IsAborted(ending_)) return std::nullopt;
  Options next = options_;
  next.pause = has_stepped_down_ ? kHeadStart : absl::ZeroDuration();
  next.store_patience = absl::InfiniteDuration();
  return next;
}

}  // namespace gcs
