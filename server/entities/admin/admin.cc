#include "server/entities/admin/admin.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/version.h"
#include "server/entities/admin/checkpoints.h"
#include "server/schema/bookkeeping.h"

namespace gcs::control {
namespace {

constexpr size_t kSubscribersShown = 100;

void DescribeStorage(const World& world, v1::StorageStatus& storage) {
  const storage::Backend& backend = world.committer.backend();
  const absl::Duration waiting = absl::Trunc(world.committer.waiting_for(), absl::Seconds(1));
  if (const absl::Status problem = backend.health().problem; !problem.ok()) {
    storage.set_problem(Printable(problem.message()));
  } else if (world.leads && !backend.HoldsLease()) {
    storage.set_problem("the lease on the store has not been renewed in time");
  } else if (waiting > absl::ZeroDuration()) {
    storage.set_problem("a commit has been waiting for " + absl::FormatDuration(waiting));
  }
  storage.set_healthy(storage.problem().empty());
  storage.set_location(Printable(backend.location()));
  storage.set_pending_bytes(world.durable.pending_bytes());
}

void DescribeTables(const state::Database& database, bool durable, v1::ServerStatus& status) {
  for (const state::TableSpec* spec : database.tables()) {
    v1::TableStatus& table = *status.add_tables();
    table.set_name(spec->name);
    table.set_rows(database.size(*spec).rows);
    table.set_bytes(database.size(*spec).bytes);
    table.set_durable(durable);
  }
}

void DescribeSubscribers(const World& world, v1::ServerStatus& status) {
  std::vector<std::pair<state::Feed::Report, absl::string_view>> reports;
  reports.reserve(world.subscribers.size());
  for (const auto& [client, feed] : world.subscribers) reports.emplace_back(feed->report(), client);
  status.set_subscriber_count(reports.size());
  const size_t shown = std::min(reports.size(), kSubscribersShown);
  std::ranges::partial_sort(reports, reports.begin() + static_cast<ptrdiff_t>(shown),
                            std::greater(), [](const auto& one) { return one.first.lag; });
  reports.resize(shown);
  for (const auto& [report, client] : reports) {
    v1::SubscriberStatus& subscriber = *status.add_subscribers();
    subscriber.set_client(Printable(client));
    subscriber.set_subject(report.subject);
    subscriber.set_lag(report.lag);
    subscriber.set_syncing(report.syncing);
  }
}

absl::Status GetStatus(Context& context, const v1::GetStatusRequest& /*request*/,
                       v1::GetStatusReply& reply) {
  *reply.mutable_status() = DescribeServer(context.world);
  return absl::OkStatus();
}

absl::Status HandOver(Context& context, const v1::HandOverRequest& request,
                      v1::HandOverReply& /*reply*/) {
  World& world = context.world;
  const int64_t meant = request.start_time_ms();
  if (meant != 0 && meant != absl::ToUnixMillis(world.start_time)) return absl::OkStatus();
  if (!world.step_down || world.committer.backend().standbys().empty()) {
    return FailedPrecondition("there is no standby to hand over to");
  }
  world.step_down();
  return absl::OkStatus();
}

absl::Status CreateCheckpoint(Context& context, const v1::CreateCheckpointRequest& /*request*/,
                              v1::CreateCheckpointReply& /*reply*/) {
  Checkpoints* checkpoints = context.world.checkpoints;
  if (checkpoints == nullptr) return FailedPrecondition("the server has no --checkpoint-to");
  context.answer_later = [checkpoints](const Context::Answer& answer) {
    checkpoints->Create([answer](const absl::StatusOr<v1::Checkpoint>& created) {
      if (!created.ok()) return answer(created.status());
      v1::CreateCheckpointReply reply;
      *reply.mutable_checkpoint() = *created;
      answer(reply.SerializeAsString());
    });
  };
  return absl::OkStatus();
}

}  // namespace

v1::ServerStatus DescribeServer(const World& world) {
  v1::ServerStatus status;
  status.set_cluster_id(world.cluster_id);
  status.set_revision(world.durable.durable());
  status.set_role(world.leads ? v1::ROLE_LEADER : v1::ROLE_STANDBY);
  status.set_leader(Printable(world.leader));
  for (const storage::Standby& standby : world.committer.backend().standbys()) {
    v1::StandbyStatus& listed = *status.add_standbys();
    listed.set_address(Printable(standby.address));
    listed.set_revision(standby.revision);
  }
  status.set_memory_used(world.durable.weight());
  status.set_memory_quota(world.options.memory_quota);
  status.set_version(kVersion);
  status.set_start_time_ms(absl::ToUnixMillis(world.start_time));
  if (world.hub) status.set_oldest_revision(world.hub->log().floor().revision);
  status.set_pending_cleanups(world.durable.size(kCleanups).rows);
  DescribeStorage(world, *status.mutable_storage());
  DescribeTables(world.durable, /*durable=*/true, status);
  DescribeTables(world.soft, /*durable=*/false, status);
  DescribeSubscribers(world, status);
  if (world.checkpoints != nullptr) *status.mutable_checkpoints() = world.checkpoints->status();
  return status;
}

void AddAdminRules(Rules& rules) { rules.AddAll(GetStatus, CreateCheckpoint, HandOver); }

}  // namespace gcs::control
