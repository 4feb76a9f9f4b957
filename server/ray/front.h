#pragma once

#include "server/ray/config/front_options.h"
#include "server/ray/events/export_events.h"
#include "server/ray/heads/heads.h"
#include "server/ray/raylet/actor_ref_watcher.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/ray/raylet/syncer.h"
#include "server/ray/services/actors.h"
#include "server/ray/services/autoscaler.h"
#include "server/ray/services/groups.h"
#include "server/ray/services/jobs.h"
#include "server/ray/services/keys.h"
#include "server/ray/services/nodes.h"
#include "server/ray/services/resources.h"
#include "server/ray/services/runtime_env_gc.h"
#include "server/ray/telemetry/metrics_reporter.h"
#include "server/ray/telemetry/task_queries.h"
#include "server/ray/telemetry/usage.h"
#include "server/ray/transport/unary.h"
#include "server/transport/protocol.h"

namespace gcs::ray {

// Ray's protocol on the core: it translates Ray's calls into the core's rules, the core's changes
// into Ray's messages, and the scheduler's commands into calls to raylets. It has no life cycle of
// its own for any record. Only a leader has one. It belongs to the loop, and must last until that
// has stopped.
class Front final : public rpc::Protocol {
 public:
  // What it is built on. All of it outlives the front.
  struct Basis {
    control::Environment env;
    const std::string& cluster_id;
    control::Stats& stats;
    control::MessageBus& messages;
    // As in Core::Background.
    Executor& large_messages;
    Executor& listings;
    PeerTransport& transport;
  };

  // `settings` come from ChooseSettings.
  Front(const Basis& basis, Settings settings, const FrontOptions& options);

  // Stores what Ray expects to find at the start. Serve nothing before `done` has run.
  void Start(std::function<void(const absl::Status&)> done);

  bool Serves(absl::string_view path) const override;
  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call) override;
  // Ends its calls to peers, now and from now on. `done` runs once the last export events have
  // left too, which may be before this returns.
  void Stop(Work done);
  void Describe(v1::ServerStatus& status) const;

  // Its parts, which reactions.cc tells of each change.
  const Settings settings;
  Raylets raylets;
  RayletReports reports;
  Routes routes;
  Peers peers;
  const Shared shared;
  ChangePublisher changes;
  HealthChecker health{shared};
  Drains drains{shared};
  Syncer syncer{shared, health, drains};
  ResourceLoadPoller loads{shared};
  RayletRuntime runtime{shared};
  ActorRefWatcher actor_refs{shared};
  RuntimeEnvGc runtime_envs{shared};
  KeyService keys{shared};
  Heads heads;
  NodeService nodes;
  JobService jobs{shared};
  ActorService actors{shared, changes, runtime};
  GroupService groups{shared};
  ResourceService resources{shared};
  AutoscalerService autoscaler{shared, changes};
  TaskEventService task_events{shared};
  TaskQueries task_queries{routes, task_events};
  ExportEvents exports;
  MetricsReporter metrics;
  std::optional<Usage> usage;  // If Ray has started this server.

 private:
  const std::string& cluster_id_;
  const bool started_by_ray_;
  // So that a client which believes itself protected finds out that it is not.
  const bool refuses_tokens_;
  std::optional<UnaryCalls> unary_;
};

}  // namespace gcs::ray
