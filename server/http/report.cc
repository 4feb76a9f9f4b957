#include "server/http/report.h"

#include "base/async/loop_monitor.h"
#include "server/app/core.h"
#include "server/entities/admin/state_counts.h"
#include "server/schema/nodes.h"

namespace gcs::http {
namespace {

absl::Status Readiness(const LoopInspector::ServerView& server, const Demands& demands) {
  const control::Role& role = server.core.admin().role;
  if (const absl::Status problem = role.backend().health().problem; !problem.ok()) {
    return Unavailable("the storage is in trouble: ", problem.message());
  }
  if (demands.live_node && !control::IsLive(server.core.admin().tables.durable.Find(
                               control::kNodes, *demands.live_node))) {
    return Unavailable("it was not started by Ray's active head");
  }
  if (server.serves) {
    return role.HoldsLease() ? absl::OkStatus() : Unavailable("its lease on the store has lapsed");
  }
  if (role.leader.empty()) return Unavailable("it does not serve yet, and sees no leader");
  return demands.must_lead ? Unavailable("it is a standby of ", role.leader) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> Report::Take(LoopInspector& inspector, const When& when) {
  struct Seen {
    Report report;
    state::Views durable;
    state::Views soft;
  };
  const auto look = [is_live = !when](const LoopInspector::ServerView& server) {
    const control::Admin& admin = server.core.admin();
    Report report{admin.DescribeServer(), Readiness(server, {}), server.core.env().loop.Now()};
    for (const auto& [method, tally] : admin.stats.calls) {
      if (tally.by_code != control::CallTally().by_code) report.calls[method] = tally;
    }
    report.refusals = admin.stats.refusals;
    report.commit_microseconds = admin.role.committer.round_microseconds();
    if (is_live) report.loop_lag_microseconds = LoopMonitor::Lag();
    report.commit_rows = admin.role.committer.round_rows();
    for (const control::Entity& entity : control::Entities()) {
      report.evicted[entity.table.name] = admin.stats.rows_evicted[entity.table.id];
    }
    return Seen{std::move(report), admin.tables.durable.views(), admin.tables.soft.views()};
  };
  GCS_ASSIGN_OR_RETURN(Seen seen, inspector.Through(look, when));
  for (const control::Entity& entity : control::Entities()) {
    const state::Views& views = entity.is_durable ? seen.durable : seen.soft;
    seen.report.states[entity.table.name] = control::CountByState(entity, views[entity.table]);
  }
  return std::move(seen.report);
}

absl::Status CheckReady(LoopInspector& inspector, const Demands& demands) {
  const auto look = [demands](const auto& server) {
    return std::tuple(Readiness(server, demands));
  };
  GCS_ASSIGN_OR_RETURN(const auto readiness, inspector.Through(look));
  return std::get<0>(readiness);
}

}  // namespace gcs::http
