#include "server/app/server.h"

#include "base/bytes.h"
#include "base/log.h"
#include "server/app/process_platform.h"
#include "server/http/http_server.h"

namespace gcs {
namespace {

ServerLifecycle::Options FirstOptions(const ServerSettings& settings) {
  ServerLifecycle::Options options{
      .core = settings.options, .ray = settings.ray, .store_patience = settings.store_patience};
  options.only_joins = settings.only_joins;
  options.expected_cluster_id = settings.expected_cluster_id;
  options.ray.has_token = settings.listen.AsksForToken();
  options.ray.has_tls = !settings.listen.tls.empty();
  // Waiting for a directory's lock is how a server stands by there.
  if (!storage::IsShared(settings.store)) options.busy_pause = absl::Milliseconds(20);
  return options;
}

}  // namespace

absl::Status RunServer(const ServerSettings& first_settings) {
  ServerSettings settings = first_settings;
  for (const std::string& name : settings.unused_variables)
    Log(Severity::kWarning, "the variable ", Printable(name),
        " is set, and is none that this server reads");
  SignalWatcher signals;
  if (settings.listen.identities) settings.listen.identities->Follow();
  http::LoopInspector inspector;
  std::unique_ptr<http::HttpServer> http;
  if (settings.http) {
    GCS_ASSIGN_OR_RETURN(http, http::HttpServer::Start(*settings.http, settings.listen,
                                                       settings.ray.head_id, inspector));
  }

  for (std::optional<ServerLifecycle::Options> options = FirstOptions(settings);;) {
    auto platform = std::make_unique<ProcessPlatform>(settings, inspector);
    GCS_RETURN_IF_ERROR(platform->Run(*std::move(options), signals));
    absl::Status ending = platform->lifecycle().ending();
    options = platform->lifecycle().NextOptions();
    if (ending.ok() || (options && signals.wants_stop())) {
      std::optional<checkpoints::FinalCheckpoint> last = platform->TakeFinalCheckpoint();
      platform.reset();
      return last ? last->Write(settings.checkpoints) : absl::OkStatus();
    }
    if (!options) return ending;
    Log(Severity::kWarning, ending.message(), "; starting again as a standby");
    settings.listen.address.port = platform->port();
  }
}

}  // namespace gcs
