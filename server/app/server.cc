#include "server/app/server.h"

#include <sys/prctl.h>

#include <csignal>

#include "base/bytes.h"
#include "base/log.h"
#include "proto/instant.h"
#include "server/app/process_platform.h"
#include "server/history/replay.h"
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

absl::Status CheckHistoryExists(const blob::Url& url) {
  GCS_ASSIGN_OR_RETURN(const history::Archive archive, history::Archive::Open(url));
  GCS_ASSIGN_OR_RETURN(const history::Catalog catalog, archive.List());
  for (const history::Gap& gap : catalog.gaps()) {
    if (!gap.lacks_changes()) continue;
    Log(Severity::kWarning, "the history has a gap from ", FormatTimeMs(gap.start_ms), " to ",
        FormatTimeMs(gap.end_ms), ": ", gap.reason());
  }
  return catalog.files().empty() ? history::NoHistoryAt(archive.location()) : absl::OkStatus();
}

}  // namespace

absl::Status RunServer(const ServerSettings& first_settings) {
  ServerSettings settings = first_settings;
  for (const std::string& name : settings.unused_variables)
    Log(Severity::kWarning, "the variable ", Printable(name),
        " is set, and is none that this server reads");
  if (settings.is_for_gcsctl) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  } else if (settings.history.from) {
    GCS_RETURN_IF_ERROR(CheckHistoryExists(*settings.history.from));
  }
  SignalWatcher signals;
  if (settings.listen.identities) settings.listen.identities->Follow();
  http::LoopInspector inspector(/*serves_only_history=*/settings.history.from.has_value());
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
