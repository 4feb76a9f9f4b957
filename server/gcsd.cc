#include <iostream>
#include <thread>

#include "base/log.h"
#include "base/program.h"
#include "base/status.h"
#include "base/worker_thread.h"
#include "server/control/core.h"
#include "server/flags.h"
#include "server/rpc/dispatcher.h"
#include "server/rpc/grpc_server.h"
#include "storage/open.h"

namespace gcs {
namespace {

// Serves until a stop signal, or until the storage fails for good.
absl::Status Serve(const ServerSettings& settings) {
  const StopSignals stop;
  std::signal(SIGPIPE, SIG_IGN);
  Random random = Random::FromEntropy();
  // The port comes first, so that a server which cannot have it leaves the store alone.
  GCS_ASSIGN_OR_RETURN(const auto server, rpc::GrpcServer::Listen(settings.listen));
  GCS_ASSIGN_OR_RETURN(auto backend, storage::Open(server->loop(), random, settings.store));

  absl::Status failure;
  std::unique_ptr<control::Core> core;
  WorkerThread background;
  std::optional<rpc::Dispatcher> dispatcher;
  const auto ready = [&] {
    server->Serve(dispatcher.emplace(*core, background));
    const control::World& world = core->world();
    Log(Severity::kInfo, "serving ", world.committer.backend().location(), " at revision ",
        world.durable.durable(), " on ", server->address().ToString());
  };
  const auto failed = [&](absl::Status status) {
    failure = std::move(status);
    StopSignals::Raise();
  };
  GCS_ASSIGN_OR_RETURN(core, control::Core::Recover(server->loop(), random, std::move(backend),
                                                    settings.options, {ready, failed}));

  std::thread stopper([&] {
    stop.Wait();
    server->Shutdown();
  });
  server->Run();
  stopper.join();
  return failure;
}

}  // namespace
}  // namespace gcs

int main(int argc, char** argv) {
  gcs::SetUpProgram();
  const auto parsed = gcs::ParseServerFlags(argc, argv);
  const auto* settings = std::get_if<gcs::ServerSettings>(&parsed);
  if (settings == nullptr) return *std::get_if<int>(&parsed);
  const absl::Status status = gcs::Serve(*settings);
  if (!status.ok()) std::cerr << "gcsd: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
