#include "server/entities/admin/admin.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/status.h"
#include "base/version.h"
#include "server/entities/admin/checkpoints.h"
#include "server/schema/bookkeeping.h"

namespace gcs::control {
namespace {

constexpr size_t kSubscribersShown = 100;

void DescribeStorage(const Role& role, const Tables& tables, v1::StorageStatus& storage) {
  const storage::Backend& backend = role.backend();
  const absl::Duration waiting = absl::Trunc(role.committer.waiting_for(), absl::Seconds(1));
  if (const absl::Status problem = backend.health().problem; !problem.ok()) {
    storage.set_problem(Printable(problem.message()));
  } else if (role.leads && !backend.HoldsLease()) {
    storage.set_problem("the lease on the store has not been renewed in time");
  } else if (waiting > absl::ZeroDuration()) {
    storage.set_problem("a commit has been waiting for " + absl::FormatDuration(waiting));
  }
  storage.set_healthy(storage.problem().empty());
  storage.set_location(Printable(backend.location()));
  storage.set_pending_bytes(tables.durable.pending_bytes());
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

void DescribeSubscribers(const Stats& stats, v1::ServerStatus& status) {
  std::vector<std::pair<state::Feed::Report, absl::string_view>> reports;
  reports.reserve(stats.subscribers.size());
  for (const auto& [client, feed] : stats.subscribers) reports.emplace_back(feed->report(), client);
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

absl::Status GetStatus(const Admin& admin, Context& /*context*/,
                       const v1::GetStatusRequest& /*request*/, v1::GetStatusReply& reply) {
  *reply.mutable_status() = admin.DescribeServer();
  return absl::OkStatus();
}

absl::Status HandOver(const Admin& admin, Context& context, const v1::HandOverRequest& request,
                      v1::HandOverReply& /*reply*/) {
  const int64_t meant = request.start_time_ms();
  if (meant != 0 && meant != absl::ToUnixMillis(admin.stats.start_time)) return absl::OkStatus();
  if (!admin.step_down || admin.role.backend().standbys().empty()) {
    return FailedPrecondition("there is no standby to hand over to");
  }
  context.AfterCommit(admin.step_down);
  return absl::OkStatus();
}

absl::Status CreateCheckpoint(const Admin& admin, Context& context,
                              const v1::CreateCheckpointRequest& /*request*/,
                              v1::CreateCheckpointReply& /*reply*/) {
  Checkpoints* checkpoints = admin.checkpoints;
  if (checkpoints == nullptr) return FailedPrecondition("the server has no --checkpoint-to");
  context.AnswerLater([checkpoints](const Leftovers::Answer& answer) {
    checkpoints->Create([answer](const absl::StatusOr<v1::Checkpoint>& created) {
      if (!created.ok()) return answer(created.status());
      v1::CreateCheckpointReply reply;
      *reply.mutable_checkpoint() = *created;
      answer(reply.SerializeAsString());
    });
  });
  return absl::OkStatus();
}

}  // namespace

v1::ServerStatus Admin::DescribeServer() const {
  v1::ServerStatus status;
  status.set_cluster_id(tables.cluster_id);
  status.set_revision(tables.durable.durable());
  status.set_role(role.leads ? v1::ROLE_LEADER : v1::ROLE_STANDBY);
  status.set_leader(Printable(role.leader));
  for (const storage::Standby& standby : role.backend().standbys()) {
    v1::StandbyStatus& listed = *status.add_standbys();
    listed.set_address(Printable(standby.address));
    listed.set_revision(standby.revision);
  }
  status.set_memory_used(tables.durable.weight());
  status.set_memory_quota(options.memory_quota);
  status.set_version(kVersion);
  status.set_start_time_ms(absl::ToUnixMillis(stats.start_time));
  if (tables.log() != nullptr) status.set_oldest_revision(tables.log()->floor().revision);
  status.set_pending_cleanups(tables.durable.size(kCleanups).rows);
  DescribeStorage(role, tables, *status.mutable_storage());
  DescribeTables(tables.durable, /*durable=*/true, status);
  DescribeTables(tables.soft, /*durable=*/false, status);
  DescribeSubscribers(stats, status);
  if (checkpoints != nullptr) *status.mutable_checkpoints() = checkpoints->status();
  if (describe_runtime) describe_runtime(status);
  if (describe_history) describe_history(status);
  return status;
}

void AddAdminRules(Rules& rules, const Admin& admin) {
  rules.AddAllWith(admin, GetStatus, CreateCheckpoint, HandOver);
}

}  // namespace gcs::control
