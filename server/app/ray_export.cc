#include "server/app/ray_export.h"

#include <filesystem>
#include <iostream>

#include "base/async/later.h"
#include "base/async/worker_thread.h"
#include "net/grpc_loop.h"
#include "server/app/lifecycle.h"
#include "server/ray/convert/records.h"
#include "server/ray/migrate/export.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/nodes.h"
#include "storage/open.h"

namespace gcs {
namespace {

constexpr absl::Duration kPoll = absl::Milliseconds(20);

// Its calls never end, so no raylet is disturbed or found dead.
class NoPeers final : public ray::PeerTransport {
 public:
  std::shared_ptr<Channel> Connect(const HostPort& /*address*/,
                                   const ray::RayConfig& /*config*/) override {
    return std::make_shared<Silence>();
  }

 private:
  class Silence final : public Channel {
    Handle Call(const google::protobuf::MethodDescriptor& /*method*/,
                const grpc::ByteBuffer& /*request*/, absl::Duration /*timeout*/,
                Done /*done*/) override {
      return {};
    }
  };
};

// Takes the lead, lets the clean-ups of the last deaths finish, exports and resigns.
class ExportPlatform final : private ServerLifecycle::Platform {
 public:
  explicit ExportPlatform(const ServerSettings& settings) : settings_(settings) {}

  absl::Status Run() {
    lifecycle_.emplace(loop_, random_, Core::Background{background_, background_}, peers_,
                       static_cast<Platform&>(*this),
                       ServerLifecycle::Options{.core = settings_.options, .checks_access = false});
    loop_.Run();
    return lifecycle_->ending();
  }

 private:
  void RunBlocking(Work work) override { work(); }

  absl::StatusOr<std::unique_ptr<storage::Backend>> OpenStore() override {
    const auto* disk = std::get_if<storage::DiskUrl>(&settings_.store);
    if (std::error_code ignored;
        disk != nullptr && !std::filesystem::exists(disk->directory, ignored))
      return NotFound("there is no directory ", disk->directory);
    return storage::Open(loop_, random_, settings_.store, "an-export-in-progress");
  }

  void OnStoreUnavailable(const absl::Status& why) override { lifecycle_->Stop(why); }

  void OnLoaded(Core& core) override {
    if (core.env()
            .durable.view(control::kNodes)
            .Scan(ray::OfRay(control::kNodes), "", [](const auto&... /*row*/) { return false; })) {
      lifecycle_->Stop(NotFound(core.env().role.backend().location(), " holds no Ray cluster"));
    }
  }

  void OnLeaderSeen(const std::string& address) override {
    lifecycle_->Stop(FailedPrecondition("the server at ", address,
                                        " leads the store; stop that and its standbys first"));
  }

  absl::Status OnServing(Core& core, ray::Front& front) override {
    ExportWhenSettled(core, front.settings.release);
    return absl::OkStatus();
  }

  void OnStopped() override { loop_.Stop(); }

  void ExportWhenSettled(Core& core, const RayRelease& release) {
    const state::Database& durable = core.env().durable;
    if (durable.size(control::kCleanups).rows > 0)
      return later_.After(kPoll, [this, &core, release] { ExportWhenSettled(core, release); });
    const auto counts =
        ray::ExportToStock(durable, core.tables().cluster_id, release, *settings_.export_to);
    if (counts.ok()) {
      for (const auto& [name, count] : *counts) std::cout << name << ' ' << count << '\n';
    }
    lifecycle_->Stop(counts.status());
  }

  const ServerSettings& settings_;
  GrpcLoop loop_{std::make_unique<grpc::CompletionQueue>()};
  Random random_ = Random::FromEntropy();
  NoPeers peers_;
  std::optional<ServerLifecycle> lifecycle_;
  WorkerThread background_;
  Later later_{loop_};
};

}  // namespace

absl::Status RunRayExport(const ServerSettings& settings) {
  return Within("cannot export", ExportPlatform(settings).Run());
}

}  // namespace gcs
