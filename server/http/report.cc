#include "server/http/report.h"

#include "server/entities/admin/admin.h"
#include "server/entities/admin/state_counts.h"

namespace gcs::http {
namespace {

absl::Status Readiness(const LoopInspector::ServerView& server, bool must_lead) {
  const control::World& world = server.world;
  if (const absl::Status problem = world.committer.backend().health().problem; !problem.ok()) {
    return Unavailable("the storage is in trouble: ", problem.message());
  }
  if (server.serves) {
    return world.HoldsLease() ? absl::OkStatus() : Unavailable("its lease on the store has lapsed");
  }
  if (world.leader.empty()) return Unavailable("it does not serve yet, and sees no leader");
  return must_lead ? Unavailable("it is a standby of ", world.leader) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> Report::Take(LoopInspector& inspector) {
  struct Seen {
    Report report;
    state::Views durable;
    state::Views soft;
  };
  const auto look = [](const LoopInspector::ServerView& server) {
    const control::World& world = server.world;
    Report report{control::DescribeServer(world), Readiness(server, /*must_lead=*/false)};
    for (const auto& [method, tally] : world.calls) {
      if (tally.by_code != control::CallTally().by_code) report.calls[method] = tally;
    }
    report.commit_microseconds = world.committer.round_microseconds();
    report.commit_rows = world.committer.round_rows();
    for (const control::Entity& entity : control::Entities()) {
      report.evicted[entity.table.name] = world.rows_evicted[entity.table.id];
    }
    return Seen{std::move(report), world.durable.views(), world.soft.views()};
  };
  GCS_ASSIGN_OR_RETURN(Seen seen, inspector.Through(look));
  for (const control::Entity& entity : control::Entities()) {
    const state::Views& views = entity.is_durable ? seen.durable : seen.soft;
    seen.report.states[entity.table.name] = control::CountByState(entity, views[entity.table]);
  }
  return std::move(seen.report);
}

absl::Status CheckReady(LoopInspector& inspector, bool must_lead) {
  const auto look = [must_lead](const auto& server) {
    return std::tuple(Readiness(server, must_lead));
  };
  GCS_ASSIGN_OR_RETURN(const auto readiness, inspector.Through(look));
  return std::get<0>(readiness);
}

}  // namespace gcs::http
