#include "server/ray/front.h"

#include "net/token.h"
#include "server/entities/kv/keys.h"
#include "server/ray/convert/keys.h"
#include "server/ray/heads/joiner.h"
#include "server/ray/services/actor_queries.h"
#include "server/ray/services/workers.h"
#include "server/schema/bookkeeping.h"

namespace gcs::ray {
namespace {

absl::Status Seed(control::Context& context, const Settings& settings,
                  const std::string& cluster_id) {
  context.txn.PutBytes(control::kSettings, kSettingsKey, settings.Encode());
  GCS_RETURN_IF_ERROR(SetKey(context, "cluster", "ray_cluster_id", cluster_id));

  GCS_RETURN_IF_ERROR(SetKey(context, kAutoscalerNamespace, "__autoscaler_v2_enabled",
                             settings.config.autoscaler_v2 ? "1" : "0"));
  for (const v1::PutKeyRequest& put : KeysOfNewHead(settings)) {
    GCS_ASSIGN_OR_RETURN(const state::Row old,
                         control::FindKey(context, put.namespace_(), put.key()));
    if (put.has_condition() && !old) continue;
    GCS_RETURN_IF_ERROR(SetKey(context, put.namespace_(), put.key(), put.value()));
  }
  return absl::OkStatus();
}

}  // namespace

Front::Front(const Basis& basis, Settings settings, const FrontOptions& options)
    : settings(std::move(settings)),
      routes(basis.env.runner),
      peers(basis.env, this->settings.config, raylets, basis.transport),
      shared{basis.env, this->settings, routes, raylets, reports, peers, options.network_threads},
      changes(basis.env, this->settings, routes, basis.messages, options.log_directory),
      heads(shared, basis.transport, options),
      nodes(shared, heads, basis.cluster_id),
      exports(shared, basis.transport, options.log_directory),
      metrics({shared, basis.stats, health, task_events, exports}, basis.listings),
      cluster_id_(basis.cluster_id),
      started_by_ray_(options.settings.has_value()),
      refuses_tokens_(!options.has_token && this->settings.release.Has(RayTrait::kTokenByDefault)) {
  AddWorkerRoutes(routes);
  AddActorQueryRoutes(routes);
  unary_.emplace(basis.env, shared.settings.config, cluster_id_, routes, basis.stats,
                 basis.large_messages);
}

void Front::Start(std::function<void(const absl::Status&)> done) {
  if (!started_by_ray_) return done(absl::OkStatus());
  usage.emplace(shared, task_events);
  const auto seed = [this](control::Context& context) {
    return Seed(context, settings, cluster_id_);
  };
  shared.runner.Submit({kWrite, seed, std::move(done)});
}

void Front::Stop(Work done) {
  peers.Stop();
  heads.Stop();
  exports.Close(std::move(done));
}

void Front::Describe(v1::ServerStatus& status) const {
  v1::RayHeads described = heads.Describe();
  if (described.ByteSizeLong() > 0) *status.mutable_ray_heads() = std::move(described);
}

bool Front::Serves(absl::string_view path) const {
  return unary_->Serves(path) || path == Syncer::kPath;
}

std::unique_ptr<rpc::ServerCall::Handler> Front::Serve(rpc::ServerCall& call) {
  if (refuses_tokens_ && !call.Metadata(kAuthorizationKey).empty()) {
    call.Finish(
        absl::UnauthenticatedError("Token authentication is enabled on this client, but the "
                                   "cluster has token authentication "
                                   "disabled. Set RAY_AUTH_MODE=disabled here too."));
    return nullptr;
  }
  return call.path() == Syncer::kPath ? syncer.Serve(call) : unary_->Serve(call);
}

}  // namespace gcs::ray
