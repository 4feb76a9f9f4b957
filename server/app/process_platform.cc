#include "server/app/process_platform.h"

#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "absl/strings/escaping.h"
#include "base/log.h"
#include "server/ray/front.h"
#include "server/ray/migrate/stock_redis.h"
#include "server/ray/raylet/grpc_peer_transport.h"
#include "storage/open.h"

namespace gcs {
namespace {

constexpr size_t kListingThreads = 3;
constexpr int kListingNiceness = 3;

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

}  // namespace

ProcessPlatform::ProcessPlatform(const ServerSettings& settings, http::LoopInspector& inspector)
    : settings_(settings),
      inspector_(inspector),
      redis_(std::get_if<storage::RedisUrl>(&settings.store)),
      listings_(kListingThreads, [] { setpriority(PRIO_PROCESS, 0, kListingNiceness); }) {}

absl::Status ProcessPlatform::Run(ServerLifecycle::Options options, SignalWatcher& signals) {
  // The port comes first, so that a server which cannot have it leaves the store alone.
  GCS_ASSIGN_OR_RETURN(
      port_, rpc::GrpcServer::Listen(settings_.listen, [this] { return lifecycle_->trouble(); }));
  GCS_ASSIGN_OR_RETURN(auto credentials, ClientCredentials::Load(settings_.listen.OutboundTls()));
  address_ = AdvertisedAddress(settings_.advertised, port_->address());
  peers_ = ray::MakeGrpcPeerTransport(
      port_->io_threads(), [this] { return settings_.listen.OutboundToken(); },
      std::move(credentials));
  options.ray.network_threads = std::max<size_t>(port_->io_threads().size(), 1);
  lifecycle_.emplace(port_->loop(), random_, Core::Background{messages_, listings_}, *peers_,
                     static_cast<Platform&>(*this), std::move(options));
  if (settings_.ray.settings) {
    head_joiner_.emplace(port_->loop(), *peers_, settings_.ray,
                         std::bind_front(&rpc::GrpcServer::CallLeader, port_.get()),
                         [this](absl::Status joined) {
                           if (joined.ok()) WarnOfLeadersConfig();
                           if (joined.ok()) joined = WritePortFile();
                           if (!joined.ok()) lifecycle_->Stop(joined);
                         });
  }

  const Handle stop = signals.OnStop(
      [this] { port_->loop().Post([this] { lifecycle_->Stop(absl::OkStatus()); }); });
  port_->Run();
  inspector_.Close("the server is stopping, or starting again");
  return absl::OkStatus();
}

std::optional<checkpoints::FinalCheckpoint> ProcessPlatform::TakeFinalCheckpoint() const {
  if (!checkpoints_) return std::nullopt;
  return checkpoints::FinalCheckpoint(lifecycle_->core()->env(), lifecycle_->core()->admin());
}

absl::StatusOr<std::unique_ptr<storage::Backend>> ProcessPlatform::OpenStore() {
  return storage::Open(port_->loop(), random_, settings_.store, address_);
}

void ProcessPlatform::OnLoading(Core::Events& events) {
  inspector_.Close("the server is loading its store");
  events.repaired = [this] { MirrorSessionName(); };
  if (redis_ != nullptr) events.fill = [this] { return Import(); };
  if (!settings_.checkpoints.restore_from) return;
  events.restore = [this](checkpoints::Restorer::Done done) {
    Core& core = *lifecycle_->core();
    restorer_.emplace(core.env(), core.tables(), settings_.checkpoints, std::move(done));
  };
}

void ProcessPlatform::OnStoreUnavailable(const absl::Status& why) {
  inspector_.Close(absl::StrCat("the server is waiting for its store: ", why.message()));
  const std::string holder = storage::HolderOf(settings_.store);
  if (!holder.empty() && holder != address_) OnLeaderSeen(holder);
}

void ProcessPlatform::OnLoaded(Core& core) {
  if (const std::string& id = core.tables().cluster_id; !id.empty())
    Log(Severity::kInfo, "the store holds the cluster 0x", absl::BytesToHexString(id));
  if (const absl::Status status = OpenHistoryArchive(core); !status.ok())
    return lifecycle_->Stop(status);
  inspector_.Open(core, history_.get());
  port_->Attach(core.dispatcher());
}

void ProcessPlatform::OnLeaderSeen(const std::string& address) {
  port_->OnLeaderSeen(address);
  if (head_joiner_) head_joiner_->OnLeaderSeen(/*has_loaded_store=*/lifecycle_->core() != nullptr);
}

absl::Status ProcessPlatform::OnServing(Core& core, ray::Front& front) {
  head_joiner_.reset();
  session_name_ = front.settings.session_name;
  MirrorSessionName();
  if (settings_.checkpoints.restore_from && !restorer_) {
    Log(settings_.checkpoints.restore_at ? Severity::kWarning : Severity::kInfo,
        "the store holds a cluster, so nothing is restored");
  }
  if (recorder_) {
    GCS_RETURN_IF_ERROR(
        recorder_->Lead(address_, [&front] { front.task_events.OnAttemptsRestored(); }));
  }
  if (settings_.checkpoints.to) {
    GCS_ASSIGN_OR_RETURN(checkpoints_,
                         checkpoints::Writer::Start(core.env(), core.admin(), settings_.checkpoints,
                                                    restorer_ && restorer_->has_restored()));
  }
  port_->Serve(front);
  core.OnServing(address_);
  inspector_.OnServing();
  if (settings_.history.from) return AnnounceHistory();
  monitor_.emplace(MonotonicNow);
  Log(Severity::kInfo, "leading the cluster 0x", absl::BytesToHexString(core.tables().cluster_id));
  Log(Severity::kInfo, "serving ", core.env().role.backend().location(), " at revision ",
      core.env().durable.durable(), " on ", port_->address().ToString());
  return WritePortFile();
}

void ProcessPlatform::OnStopped() {
  // This may be deep within the handling of a call.
  port_->loop().Post([this] {
    head_joiner_.reset();
    if (recorder_) recorder_->Close();
    port_->Stop();
  });
}

absl::Status ProcessPlatform::OpenHistoryArchive(Core& core) {
  const history::Settings& settings = settings_.history;
  if (!settings.to && !settings.from) return absl::OkStatus();
  const blob::Url& url = settings.to ? *settings.to : *settings.from;
  history::Flusher flush;
  if (settings.to)
    flush = std::bind_front(&history::Recorder::FlushNow, &recorder_.emplace(core, settings));
  GCS_ASSIGN_OR_RETURN(history_, history::Reader::Start(port_->loop(), url, std::move(flush)));
  core.dispatcher().history = history_.get();
  core.dispatcher().serves_only_history = settings.from.has_value();
  core.admin().describe_history = [this, &url](v1::ServerStatus& status) {
    status.mutable_history()->set_location(Printable(url.ToString()));
    if (recorder_) recorder_->Describe(*status.mutable_history());
  };
  return absl::OkStatus();
}

absl::Status ProcessPlatform::AnnounceHistory() const {
  const std::string address = port_->address().ToString();
  Log(Severity::kInfo, "serving the history at ", settings_.history.from->ToString(), " on ",
      address);
  if (!settings_.is_for_gcsctl) return absl::OkStatus();
  // gcsctl reads until this is closed.
  return WriteAll(FileDescriptor(STDOUT_FILENO),
                  absl::StrCat(address, " ", settings_.listen.token, "\n"), "the output");
}

void ProcessPlatform::WarnOfLeadersConfig() const {
  if (lifecycle_->core() == nullptr) return;
  const auto stored = ray::ChooseSettings(lifecycle_->core()->env().durable, {});
  if (!stored.ok() || stored->HasConfigOf(*settings_.ray.settings)) return;
  Log(Severity::kWarning,
      "this head's _system_config and RAY_ variables differ from the leader's, and have no effect "
      "on "
      "the server until it leads; `gcsctl hand-over` moves the lead");
}

// It holds the loop, which must not look like a hang.
absl::StatusOr<bool> ProcessPlatform::Import() {
  Core& core = *lifecycle_->core();
  inspector_.Close("the server is filling its store");
  const RayRelease release = settings_.ray.settings.value_or(ray::Settings()).release;
  absl::StatusOr<bool> has_imported =
      ray::ImportFromStock(*redis_, release, core.env(), core.tables().cluster_id);
  inspector_.Open(core, history_.get());
  return has_imported;
}

void ProcessPlatform::MirrorSessionName() {
  if (redis_ == nullptr || session_name_.empty()) return;
  mirror_.Post([url = *redis_, name = session_name_] {
    const absl::Status status = ray::MirrorSessionName(url, name);
    if (status.ok()) return;
    Log(Severity::kWarning, "cannot leave the session's name in Redis: ", status.message());
  });
}

// Whoever polls for it never sees half of it.
absl::Status ProcessPlatform::WritePortFile() const {
  const std::string& path = settings_.port_file;
  if (path.empty()) return absl::OkStatus();
  const std::string draft = path + ".new";
  GCS_RETURN_IF_ERROR(WriteFileSynced(draft, absl::StrCat(port())));
  return std::rename(draft.c_str(), path.c_str()) == 0 ? absl::OkStatus()
                                                       : FileError("create", path);
}

}  // namespace gcs
