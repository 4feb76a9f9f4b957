#pragma once

#include "base/async/loop_monitor.h"
#include "base/async/worker_pool.h"
#include "server/app/lifecycle.h"
#include "server/app/settings.h"
#include "server/app/signal_watcher.h"
#include "server/checkpoints/restorer.h"
#include "server/checkpoints/writer.h"
#include "server/history/reader.h"
#include "server/history/recorder.h"
#include "server/http/loop_inspector.h"
#include "server/ray/heads/joiner.h"
#include "server/ray/raylet/peer_transport.h"
#include "server/transport/grpc_server.h"

namespace gcs {

// One life cycle of the real server, with its port, its threads, its store, its checkpoints and
// its history. When it ends, so does every connection, and every client looks for the leader anew.
class ProcessPlatform final : private ServerLifecycle::Platform {
 public:
  ProcessPlatform(const ServerSettings& settings, http::LoopInspector& inspector);

  // Runs the loop on this thread until the life cycle has stopped. An error means that it never
  // began.
  absl::Status Run(ServerLifecycle::Options options, SignalWatcher& signals);

  // These are for when Run has returned OK.
  const ServerLifecycle& lifecycle() const { return *lifecycle_; }
  int port() const { return port_->address().port; }
  // Empty unless it has led, and writes checkpoints.
  std::optional<checkpoints::FinalCheckpoint> TakeFinalCheckpoint() const;

 private:
  void RunBlocking(Work work) override { work(); }
  absl::StatusOr<std::unique_ptr<storage::Backend>> OpenStore() override;
  void OnLoading(Core::Events& events) override;
  void OnStoreUnavailable(const absl::Status& why) override;
  void OnLoaded(Core& core) override;
  void OnLeaderSeen(const std::string& address) override;
  absl::Status OnServing(Core& core, ray::Front& front) override;
  void OnStopped() override;

  absl::Status OpenHistoryArchive(Core& core);
  absl::Status AnnounceHistory() const;
  void WarnOfLeadersConfig() const;
  absl::StatusOr<bool> Import();
  void MirrorSessionName();
  absl::Status WritePortFile() const;

  const ServerSettings& settings_;
  http::LoopInspector& inspector_;
  const storage::RedisUrl* const redis_;
  Random random_ = Random::FromEntropy();
  std::string address_;
  std::string session_name_;
  std::optional<LoopMonitor> monitor_;

  // Each may use those above it.
  std::unique_ptr<rpc::GrpcServer> port_;
  std::unique_ptr<ray::PeerTransport> peers_;
  WorkerThread mirror_;
  std::optional<ServerLifecycle> lifecycle_;
  WorkerThread messages_;
  WorkerPool listings_;
  std::optional<ray::HeadJoiner> head_joiner_;
  std::optional<checkpoints::Restorer> restorer_;
  std::unique_ptr<checkpoints::Writer> checkpoints_;
  std::optional<history::Recorder> recorder_;
  std::unique_ptr<history::Reader> history_;
};

}  // namespace gcs
