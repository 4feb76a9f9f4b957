#include "server/server.h"

#include <cstdio>
#include <thread>

#include "base/files.h"
#include "base/log.h"
#include "base/program.h"
#include "base/status.h"
#include "base/worker_thread.h"
#include "server/control/core.h"
#include "server/ray/front.h"
#include "server/ray/stock_redis.h"
#include "server/rpc/dispatcher.h"
#include "server/rpc/grpc_server.h"
#include "storage/open.h"

namespace gcs {
namespace {

constexpr absl::Duration kStorePause = absl::Milliseconds(250);

// Whoever polls for it never sees half of it.
absl::Status WritePortFile(const std::string& path, int port) {
  const std::string draft = path + ".new";
  GCS_RETURN_IF_ERROR(WriteFileSynced(draft, absl::StrCat(port)));
  return std::rename(draft.c_str(), path.c_str()) == 0 ? absl::OkStatus()
                                                       : FileError("create", path);
}

class Server {
 public:
  explicit Server(const ServerSettings& settings)
      : settings_(settings), redis_(std::get_if<storage::RedisUrl>(&settings.store)) {}

  absl::Status Run() {
    // The port comes first, so that a server which cannot have it leaves the store alone.
    GCS_ASSIGN_OR_RETURN(port_, rpc::GrpcServer::Listen(settings_.listen));
    GCS_ASSIGN_OR_RETURN(auto backend, OpenStore());
    control::Core::Events events{.ready = [this] { Check(OnReady()); },
                                 .failed = [this](const absl::Status& status) { Check(status); }};
    if (redis_ != nullptr) events.fill = std::bind_front(ray::ImportFromStock, *redis_);
    GCS_ASSIGN_OR_RETURN(core_, control::Core::Recover(port_->loop(), random_, std::move(backend),
                                                       settings_.options, std::move(events)));
    std::thread stopper([this] {
      stop_.Wait();
      port_->Shutdown();
    });
    port_->Run();
    stopper.join();
    return failure_;
  }

 private:
  absl::StatusOr<std::unique_ptr<storage::Backend>> OpenStore() {
    const absl::Duration give_up = MonotonicNow() + settings_.store_patience;
    for (bool first = true;; first = false) {
      auto backend = storage::Open(port_->loop(), random_, settings_.store);
      if (!absl::IsUnavailable(backend.status()) || MonotonicNow() >= give_up) return backend;
      if (first) Log(Severity::kWarning, "waiting for the store: ", backend.status().message());
      if (stop_.WaitFor(kStorePause)) return backend;
    }
  }

  absl::Status OnReady() {
    GCS_ASSIGN_OR_RETURN(front_, ray::Front::Create(core_->world(), port_->loop(), background_,
                                                    settings_.listen, settings_.ray));
    port_->AddProtocol(*front_);
    if (redis_ != nullptr && settings_.ray.settings &&
        !settings_.ray.settings->session_name.empty()) {
      GCS_RETURN_IF_ERROR(ray::MirrorSessionName(*redis_, settings_.ray.settings->session_name));
    }
    front_->Start([this](const absl::Status& status) { Check(status.ok() ? Serve() : status); });
    return absl::OkStatus();
  }

  absl::Status Serve() {
    port_->Serve(dispatcher_.emplace(*core_, background_));
    const control::World& world = core_->world();
    Log(Severity::kInfo, "serving ", world.committer.backend().location(), " at revision ",
        world.durable.durable(), " on ", port_->address().ToString());
    if (settings_.port_file.empty()) return absl::OkStatus();
    return WritePortFile(settings_.port_file, port_->address().port);
  }

  // An error ends the server.
  void Check(const absl::Status& status) {
    failure_.Update(status);
    if (!status.ok()) StopSignals::Raise();
  }

  const ServerSettings& settings_;
  const storage::RedisUrl* const redis_;
  const StopSignals stop_;
  Random random_ = Random::FromEntropy();
  absl::Status failure_;
  std::unique_ptr<rpc::GrpcServer> port_;
  std::unique_ptr<control::Core> core_;
  WorkerThread background_;
  std::optional<rpc::Dispatcher> dispatcher_;
  std::unique_ptr<ray::Front> front_;
};

}  // namespace

absl::Status RunServer(const ServerSettings& settings) {
  std::signal(SIGPIPE, SIG_IGN);
  return Server(settings).Run();
}

}  // namespace gcs
