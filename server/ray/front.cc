#include "server/ray/front.h"

#include <unistd.h>

#include "net/token.h"
#include "server/entities/kv/keys.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/actor_ref_watcher.h"
#include "server/ray/services/actor_queries.h"
#include "server/ray/services/actors.h"
#include "server/ray/services/autoscaler.h"
#include "server/ray/services/groups.h"
#include "server/ray/services/jobs.h"
#include "server/ray/services/keys.h"
#include "server/ray/services/nodes.h"
#include "server/ray/services/resources.h"
#include "server/ray/services/runtime_env_gc.h"
#include "server/ray/services/workers.h"
#include "server/ray/telemetry/gauges.h"
#include "server/ray/telemetry/task_queries.h"
#include "server/ray/telemetry/usage.h"
#include "server/ray/unary.h"
#include "server/schema/bookkeeping.h"

namespace gcs::ray {
namespace {

constexpr char kSettingsKey[] = "ray";

absl::Status Seed(control::Context& context, const Settings& settings) {
  context.txn.PutBytes(control::kSettings, kSettingsKey, settings.Encode());
  GCS_RETURN_IF_ERROR(SetKey(context, "cluster", "ray_cluster_id", context.world.cluster_id));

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

class Parts final : public Front {
 public:
  Parts(control::World& world, GrpcLoop& loop, Executor& background, Settings settings,
        const FrontOptions& options, const std::string& token, ClientCredentials credentials)
      : settings_(std::move(settings)),
        started_by_ray_(options.settings.has_value()),
        refuses_tokens_(token.empty() && settings_.release.Has(RayTrait::kTokenByDefault)),
        runner_(world, background),
        peers_(world, loop, settings_.config, token, std::move(credentials)),
        shared_{world, settings_, runner_, routes_, peers_},
        changes_(world, settings_, routes_, options.log_directory) {
    AddWorkerRoutes(routes_);
    AddActorQueryRoutes(routes_);
    unary_.emplace(shared_, background);
    gauges_.emplace(shared_, background);
  }

  void Start(std::function<void(const absl::Status&)> done) override {
    if (!started_by_ray_) return done(absl::OkStatus());
    usage_.emplace(shared_, task_events_);
    runner_.Run(
        kWrite, [this](control::Context& context) { return Seed(context, settings_); },
        std::move(done));
  }

  const Settings& settings() const override { return settings_; }
  const Routes& routes() const override { return routes_; }

  bool Serves(absl::string_view path) const override {
    return unary_->Serves(path) || path == Syncer::kPath;
  }

  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call) override {
    if (refuses_tokens_ && !call.Metadata(kAuthorizationKey).empty()) {
      call.Finish(
          absl::UnauthenticatedError("Token authentication is enabled on this client, but the "
                                     "cluster has token authentication "
                                     "disabled. Set RAY_AUTH_MODE=disabled here too."));
      return nullptr;
    }
    return call.path() == Syncer::kPath ? syncer_.Serve(call) : unary_->Serve(call);
  }

  void Stop() override { peers_.Stop(); }

 private:
  const Settings settings_;
  const bool started_by_ray_;
  // So that a client which believes itself protected finds out that it is not.
  const bool refuses_tokens_;
  control::RuleRunner runner_;
  Routes routes_{runner_};
  Peers peers_;
  const Shared shared_;

  ChangePublisher changes_;
  HealthChecker health_{shared_};
  Drains drains_{shared_};
  Syncer syncer_{shared_.world, settings_.release, health_, drains_};
  ResourceLoadPoller loads_{shared_};
  RayletRuntime runtime_{shared_};
  ActorRefWatcher actor_refs_{shared_};
  RuntimeEnvGc code_{shared_};

  KeyService keys_{shared_};
  NodeService nodes_{shared_, syncer_};
  JobService jobs_{shared_};
  ActorService actors_{shared_, changes_, runtime_};
  GroupService groups_{shared_};
  ResourceService resources_{shared_, loads_};
  AutoscalerService autoscaler_{shared_, loads_, syncer_, changes_};
  TaskEventService task_events_{shared_};
  TaskQueries task_queries_{routes_, task_events_};

  std::optional<Usage> usage_;
  std::optional<Gauges> gauges_;
  std::optional<UnaryCalls> unary_;
};

absl::StatusOr<Settings> ChooseSettings(const control::World& world, const FrontOptions& options) {
  const state::Row& row = world.Find(control::kSettings, kSettingsKey);
  if (!row) return options.settings.value_or(Settings());
  GCS_ASSIGN_OR_RETURN(Settings stored, Settings::Decode(row.value()));
  if (!options.settings) return stored;
  GCS_RETURN_IF_ERROR(options.settings->release.CheckReadsStoreOf(stored.release));
  return *options.settings;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Front>> Front::Create(control::World& world, GrpcLoop& loop,
                                                     Executor& background,
                                                     const rpc::ListenOptions& listen,
                                                     const FrontOptions& options) {
  GCS_ASSIGN_OR_RETURN(Settings settings, ChooseSettings(world, options));
  GCS_ASSIGN_OR_RETURN(auto credentials, ClientCredentials::Load(listen.OutboundTls()));
  return std::make_unique<Parts>(world, loop, background, std::move(settings), options,
                                 listen.token, std::move(credentials));
}

const google::protobuf::Message& ReleaseQuestion() {
  return wire::CheckAliveRequest::default_instance();
}

absl::Status CheckLeadersRelease(const Settings& settings, const std::string& answer) {
  GCS_ASSIGN_OR_RETURN(const RayRelease leader,
                       RayRelease::Parse(Unpack<wire::CheckAliveReply>(answer).ray_version()));
  return settings.release.CheckIsServedAs(leader);
}

std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings) {
  std::vector<v1::PutKeyRequest> puts(settings.session_name.empty() ? 1 : 2);
  puts[0].set_key("gcs_pid");
  puts[0].set_value(absl::StrCat(getpid()));
  if (settings.session_name.empty()) return puts;
  // A head that could not read the old name makes up another, and then insists that it is stored.
  puts[1].set_namespace_("session");
  puts[1].set_key("session_name");
  puts[1].set_value(settings.session_name);
  puts[1].mutable_condition()->set_exists(true);
  return puts;
}

}  // namespace gcs::ray
