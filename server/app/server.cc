#include "server/app/server.h"

#include <array>
#include <climits>
#include <cstdio>
#include <thread>
#include <utility>
#include <vector>

#include "base/async/worker_thread.h"
#include "base/files.h"
#include "base/log.h"
#include "base/program.h"
#include "base/status.h"
#include "server/app/core.h"
#include "server/checkpoints/restorer.h"
#include "server/checkpoints/writer.h"
#include "server/http/http_server.h"
#include "server/ray/front.h"
#include "server/ray/head.h"
#include "server/ray/migrate/stock_redis.h"
#include "server/ray/raylet/grpc_peer_transport.h"
#include "server/transport/grpc_server.h"
#include "storage/open.h"

namespace gcs {
namespace {

// Between tries for a store that is out of reach, and for one that is only busy.
constexpr absl::Duration kUnreachablePause = absl::Milliseconds(250);
constexpr absl::Duration kBusyPause = absl::Milliseconds(20);

// A leader that hands over first lets its answer leave, and then gives the standbys a head start.
constexpr absl::Duration kLastAnswers = absl::Milliseconds(20);
constexpr absl::Duration kHeadStart = absl::Seconds(1);

std::string AdvertisedAddress(HostPort advertised, const HostPort& listening) {
  if (advertised.port == 0) advertised.port = listening.port;
  if (advertised.host.empty()) advertised.host = listening.host;
  std::array<char, HOST_NAME_MAX + 1> name{};
  if ((advertised.host == "0.0.0.0" || advertised.host == "::") &&
      gethostname(name.data(), HOST_NAME_MAX) == 0) {
    advertised.host = name.data();
  }
  return advertised.ToString();
}

// One spell as a standby and then perhaps as the leader, with a port and a state of its own. When
// it ends, so does every connection, and every client looks for the leader anew.
class ServerLifecycle {
 public:
  // It leaves the store alone for the time of `pause`.
  ServerLifecycle(const ServerSettings& settings, http::LoopInspector& inspector,
                  absl::Duration pause)
      : settings_(settings),
        inspector_(inspector),
        pause_(pause),
        redis_(std::get_if<storage::RedisUrl>(&settings.store)) {}

  // ABORTED if another term is to follow.
  absl::Status Run(const StopSignals& stop) {
    // The port comes first, so that a server which cannot have it leaves the store alone.
    GCS_ASSIGN_OR_RETURN(port_, rpc::GrpcServer::Listen(settings_.listen, [this] {
                           return core_ ? backend().health().problem : obstacle_;
                         }));
    address_ = AdvertisedAddress(settings_.advertised, port_->address());
    give_up_ = MonotonicNow() + settings_.store_patience;
    open_.emplace(port_->loop(), [this] { Check(OpenStore()); });
    open_->FireWithin(pause_);
    bool was_signalled = false;
    std::thread stopper([&] {
      was_signalled = stop.Wait();
      port_->loop().Post([this] { Resign(); });
      port_->Shutdown();
    });
    port_->Run();
    inspector_.Close("the server is stopping, or starting again");
    stopper.join();
    return was_signalled && absl::IsAborted(failure_) ? absl::OkStatus() : failure_;
  }

  int port() const { return port_->address().port; }
  bool has_stepped_down() const { return step_down_.has_value(); }

  // For when Run has returned OK. Empty unless it has led, and writes checkpoints.
  std::optional<checkpoints::FinalCheckpoint> TakeFinalCheckpoint() const {
    if (!checkpoints_) return std::nullopt;
    return checkpoints::FinalCheckpoint(core_->env(), core_->admin());
  }

 private:
  const storage::Backend& backend() { return core_->env().role.backend(); }

  absl::Status OpenStore() {
    auto backend = storage::Open(port_->loop(), random_, settings_.store, address_);
    if (!backend.ok()) return AwaitStore(backend.status());
    inspector_.Close("the server is loading its store");
    Core::Events events{
        .ready = [this] { Check(OnReady()); },
        .failed = [this](const absl::Status& status) { Check(status); },
        .leader_seen = [this](const std::string& address) { OnLeaderSeen(address); },
        .repaired = [this] { MirrorSessionName(); },
        .step_down = [this] { StepDownSoon(); }};
    if (redis_ != nullptr) events.fill = std::bind_front(&ServerLifecycle::Import, this);
    if (settings_.checkpoints.restore_from) {
      events.restore = [this](checkpoints::Restorer::Done done) {
        restorer_.emplace(core_->env(), core_->tables(), settings_.checkpoints, std::move(done));
      };
    }
    auto core = Core::Load(port_->loop(), random_, background_, *std::move(backend),
                           settings_.options, std::move(events));
    if (!core.ok()) {
      give_up_ = absl::InfiniteDuration();
      return AwaitStore(core.status());
    }
    core_ = *std::move(core);

    inspector_.Open(port_->loop(), core_->admin());
    port_->Attach(core_->dispatcher());
    return core_->Start();
  }

  // It holds the loop, which must not look like a hang.
  absl::StatusOr<bool> Import() {
    inspector_.Close("the server is filling its store");
    const RayRelease release = settings_.ray.settings.value_or(ray::Settings()).release;
    absl::StatusOr<bool> has_imported =
        ray::ImportFromStock(*redis_, release, core_->env(), core_->tables().cluster_id);
    inspector_.Open(port_->loop(), core_->admin());
    return has_imported;
  }

  // Returns the obstacle unless it may pass.
  absl::Status AwaitStore(const absl::Status& obstacle) {
    const bool is_busy = absl::IsResourceExhausted(obstacle) || absl::IsAborted(obstacle);
    // A server that has once been let in takes even a refused login for an outage.
    const bool is_away =
        absl::IsUnavailable(obstacle) ||
        (give_up_ == absl::InfiniteDuration() &&
         (absl::IsUnauthenticated(obstacle) || absl::IsPermissionDenied(obstacle)));
    if (!is_busy && !(is_away && MonotonicNow() < give_up_)) return obstacle;
    if (std::exchange(obstacle_, obstacle) != obstacle) {
      Log(Severity::kWarning, "waiting for the store: ", obstacle.message());
    }
    inspector_.Close(absl::StrCat("the server is waiting for its store: ", obstacle.message()));
    const std::string holder = storage::HolderOf(settings_.store);
    if (!holder.empty() && holder != address_) OnLeaderSeen(holder);
    open_->FireWithin(is_busy && redis_ == nullptr ? kBusyPause : kUnreachablePause);
    return absl::OkStatus();
  }

  void OnLeaderSeen(const std::string& address) {
    if (has_resigned_) return;
    port_->OnLeaderSeen(address);
    if (settings_.ray.settings && !has_joined_ && head_keys_.empty()) {
      head_keys_ = ray::KeysOfNewHead(*settings_.ray.settings);
      JoinLeader();
    }
  }

  // After a failure of this or of PutHeadKeys, the next sign of a leader starts it again.
  void JoinLeader() {
    port_->CallLeader(ray::ReleaseQuestion(), [this](const absl::StatusOr<std::string>& answer) {
      if (absl::IsUnauthenticated(answer.status()))
        return Check(Within("the leader", answer.status()));
      if (!answer.ok() || has_resigned_ || front_) return head_keys_.clear();
      const absl::Status fit = ray::CheckLeadersRelease(*settings_.ray.settings, *answer);
      fit.ok() ? PutHeadKeys() : Check(fit);
    });
  }

  void PutHeadKeys() {
    if (head_keys_.empty()) {
      has_joined_ = true;
      return Check(WritePortFile());
    }
    port_->CallLeader(head_keys_.back(), [this](const absl::StatusOr<std::string>& answer) {
      const absl::Status& status = answer.status();
      if (absl::IsUnauthenticated(status)) return Check(Within("the leader", status));
      const bool is_settled = status.ok() || absl::IsAborted(status);
      if (!is_settled || has_resigned_ || front_) return head_keys_.clear();
      head_keys_.pop_back();
      PutHeadKeys();
    });
  }

  absl::Status OnReady() {
    if (has_resigned_) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(auto credentials, ClientCredentials::Load(settings_.listen.OutboundTls()));
    transport_ =
        ray::MakeGrpcPeerTransport(port_->loop(), settings_.listen.token, std::move(credentials));
    ray::FrontOptions options = settings_.ray;
    options.has_token = !settings_.listen.token.empty();
    GCS_ASSIGN_OR_RETURN(front_, core_->AddRay(*transport_, options));
    MirrorSessionName();
    front_->Start([this](const absl::Status& status) { Check(status.ok() ? Serve() : status); });
    return absl::OkStatus();
  }

  absl::Status Serve() {
    if (settings_.checkpoints.restore_from && !restorer_) {
      Log(Severity::kInfo, "the store holds a cluster, so nothing is restored");
    }
    if (settings_.checkpoints.to) {
      GCS_ASSIGN_OR_RETURN(checkpoints_, checkpoints::Writer::Start(
                                             core_->env(), core_->admin(), settings_.checkpoints,
                                             restorer_ && restorer_->has_restored()));
    }
    port_->Serve(*front_);
    core_->OnServing(address_);
    inspector_.OnServing();
    Log(Severity::kInfo, "serving ", backend().location(), " at revision ",
        core_->env().durable.durable(), " on ", port_->address().ToString());
    return WritePortFile();
  }

  void MirrorSessionName() {
    if (redis_ == nullptr || !front_ || front_->settings.session_name.empty()) return;
    mirror_.Post([url = *redis_, name = front_->settings.session_name] {
      const absl::Status status = ray::MirrorSessionName(url, name);
      if (status.ok()) return;
      Log(Severity::kWarning, "cannot leave the session's name in Redis: ", status.message());
    });
  }

  // Whoever polls for it never sees half of it.
  absl::Status WritePortFile() const {
    const std::string& path = settings_.port_file;
    if (path.empty()) return absl::OkStatus();
    const std::string draft = path + ".new";
    GCS_RETURN_IF_ERROR(WriteFileSynced(draft, absl::StrCat(port())));
    return std::rename(draft.c_str(), path.c_str()) == 0 ? absl::OkStatus()
                                                         : FileError("create", path);
  }

  void StepDownSoon() {
    if (step_down_) return;
    step_down_.emplace(port_->loop(), [this] { Check(Aborted("handing over, as asked")); });
    step_down_->FireWithin(kLastAnswers);
  }

  void Resign() {
    has_resigned_ = true;
    open_->Stop();
    if (core_) core_->Resign();
  }

  // An error ends the term.
  void Check(const absl::Status& status) {
    if (status.ok() || !failure_.ok()) return;
    failure_ = status;
    StopSignals::Raise();
  }

  const ServerSettings& settings_;
  http::LoopInspector& inspector_;
  const absl::Duration pause_;
  const storage::RedisUrl* const redis_;
  Random random_ = Random::FromEntropy();
  std::string address_;
  absl::Duration give_up_;
  absl::Status obstacle_;
  absl::Status failure_;
  bool has_resigned_ = false;
  // For a standby that Ray has started.
  std::vector<v1::PutKeyRequest> head_keys_;
  bool has_joined_ = false;

  std::unique_ptr<rpc::GrpcServer> port_;
  std::optional<Timer> open_;
  std::optional<Timer> step_down_;
  WorkerThread mirror_;
  std::unique_ptr<ray::PeerTransport> transport_;
  std::unique_ptr<Core> core_;
  std::optional<checkpoints::Restorer> restorer_;
  std::unique_ptr<checkpoints::Writer> checkpoints_;
  WorkerThread background_;
  ray::Front* front_ = nullptr;
};

}  // namespace

absl::Status RunServer(const ServerSettings& settings) {
  std::signal(SIGPIPE, SIG_IGN);
  const StopSignals stop;
  http::LoopInspector inspector;
  std::unique_ptr<http::HttpServer> http;
  if (settings.http) {
    GCS_ASSIGN_OR_RETURN(http, http::HttpServer::Start(*settings.http, settings.listen, inspector));
  }
  absl::Duration pause;
  for (ServerSettings next = settings;;) {
    auto lifecycle = std::make_unique<ServerLifecycle>(next, inspector, pause);
    absl::Status status = lifecycle->Run(stop);
    if (status.ok()) {
      std::optional<checkpoints::FinalCheckpoint> last = lifecycle->TakeFinalCheckpoint();
      lifecycle.reset();
      return last ? last->Write(settings.checkpoints) : status;
    }
    if (!absl::IsAborted(status)) return status;
    Log(Severity::kWarning, status.message(), "; starting again as a standby");
    next.listen.address.port = lifecycle->port();
    pause = lifecycle->has_stepped_down() ? kHeadStart : absl::ZeroDuration();
    lifecycle.reset();
    next.store_patience = absl::InfiniteDuration();
  }
}

}  // namespace gcs
