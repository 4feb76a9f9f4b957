#include <iostream>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "accessors/admin_accessor.h"
#include "accessors/node_info_accessor.h"
#include "base/bytes.h"
#include "base/quantities.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

absl::StatusOr<v1::ServerStatus> GetStatus(Accessors& store) {
  return Await<v1::ServerStatus>([&](auto done) { store.Admin().AsyncGetStatus(done); });
}

void PrintCheckpoints(const Output& output, const v1::CheckpointStatus& status) {
  output.PrintResult(
      {{"checkpoints_to", status.location()},
       {"last_checkpoint", status.has_last() ? status.last().name() : "none yet"},
       {"checkpoint_age", status.has_last() ? FormatAge(absl::Milliseconds(status.age_ms())) : ""},
       {"checkpoint_problem", status.problem()}});
  std::cout << '\n';
}

void PrintHistory(const Output& output, const v1::HistoryStatus& status, bool writes_it) {
  output.PrintResult(
      {{"history", status.location()},
       {"history_lag", writes_it ? FormatSpan(absl::Milliseconds(status.lag_ms())) : ""},
       {"history_gaps", status.gaps() == 0 ? "" : absl::StrCat(status.gaps())},
       {"history_problem", status.problem()}});
  std::cout << '\n';
}

void PrintHeads(const Output& output, const v1::RayHeads& heads) {
  const auto name = [](const v1::RayHead& head) {
    return absl::StrCat(head.host(), " (", Printable(head.node_id()), ")");
  };
  std::vector<std::string> spares;
  for (const v1::RayHead& spare : heads.spares()) spares.push_back(name(spare));
  output.PrintResult({{"ray_head", heads.has_active() ? name(heads.active()) : "none"},
                      {"spare_heads", spares.empty() ? "none" : absl::StrJoin(spares, ", ")}});
  std::cout << '\n';
}

absl::Status PrintStatus(const Output& output, Accessors& store) {
  GCS_ASSIGN_OR_RETURN(v1::ServerStatus status, GetStatus(store));
  if (output.json()) {
    output.PrintRecord(status);
    return absl::OkStatus();
  }
  const auto tables = std::move(*status.mutable_tables());
  const auto standbys = std::move(*status.mutable_standbys());
  const auto subscribers = std::move(*status.mutable_subscribers());
  const std::unique_ptr<v1::CheckpointStatus> checkpoints(status.release_checkpoints());
  const std::unique_ptr<v1::RayHeads> heads(status.release_ray_heads());
  const std::unique_ptr<v1::HistoryStatus> history(status.release_history());
  output.PrintRecord(status);
  std::cout << '\n';
  if (history) PrintHistory(output, *history, status.role() == v1::ROLE_LEADER);
  if (heads) PrintHeads(output, *heads);
  if (checkpoints) PrintCheckpoints(output, *checkpoints);
  if (!standbys.empty()) {
    output.PrintList(standbys, {"address", "revision"});
    std::cout << '\n';
  }
  output.PrintList(tables, {"name", "rows", "bytes", "durable"});
  if (subscribers.empty()) return absl::OkStatus();
  std::cout << '\n';
  output.PrintList(subscribers, {"client", "subject", "lag", "syncing"});
  return absl::OkStatus();
}

absl::StatusOr<v1::ServerStatus> AwaitStatus(const App& app, Accessors& store,
                                             absl::FunctionRef<bool(const v1::ServerStatus&)> is_it,
                                             const char* failure) {
  const absl::Time deadline = absl::Now() + app.TimeoutOr(absl::Seconds(30));
  for (; absl::Now() < deadline; absl::SleepFor(absl::Milliseconds(20))) {
    GCS_ASSIGN_OR_RETURN(v1::ServerStatus status, GetStatus(store));
    if (is_it(status)) return status;
  }
  return absl::DeadlineExceededError(failure);
}

// Both return the status afterwards.
absl::StatusOr<v1::ServerStatus> MoveLead(const App& app, Accessors& store,
                                          const v1::ServerStatus& before) {
  GCS_RETURN_IF_ERROR(Await([&](auto done) { store.Admin().AsyncHandOver(before, done); }));
  const auto is_new = [&](const auto& now) {
    return now.start_time_ms() != before.start_time_ms();
  };
  GCS_ASSIGN_OR_RETURN(v1::ServerStatus after,
                       AwaitStatus(app, store, is_new, "the leader has not resigned in time"));
  if (after.leader() == before.leader()) return Aborted("no standby took over, so it leads again");
  return after;
}

absl::StatusOr<v1::ServerStatus> MoveHead(const App& app, Accessors& store,
                                          const v1::RayHeads& before) {
  if (!before.has_active()) return FailedPrecondition("there is no head of Ray's to move");
  if (before.spares().empty()) return FailedPrecondition("there is no spare head to hand over to");
  const std::string& old_id = before.active().node_id();
  const auto has_ready_spare = [](const v1::ServerStatus& now) {
    return std::ranges::any_of(now.ray_heads().spares(), &v1::RayHead::is_ready);
  };
  GCS_RETURN_IF_ERROR(
      AwaitStatus(app, store, has_ready_spare, "no spare head answers, so the head stays")
          .status());
  const EndOptions end{.message = "it was handed over to a spare head"};
  GCS_RETURN_IF_ERROR(Await<Revision>([&](auto done) {
                        store.Nodes().AsyncUnregister(old_id, end, done);
                      }).status());
  const auto is_new = [&](const v1::ServerStatus& now) {
    return now.ray_heads().has_active() && now.ray_heads().active().node_id() != old_id;
  };
  return AwaitStatus(app, store, is_new, "the head has ended, but no spare was promoted in time");
}

absl::Status HandOver(const App& app, Accessors& store) {
  GCS_ASSIGN_OR_RETURN(const v1::ServerStatus before, GetStatus(store));
  GCS_ASSIGN_OR_RETURN(const v1::ServerStatus after, MoveLead(app, store, before));
  app.output().PrintResult({{"old_leader", before.leader()}, {"leader", after.leader()}});
  return absl::OkStatus();
}

// The lead goes first, since the old head's server may end with its node.
absl::Status HandOverHead(const App& app, Accessors& store) {
  GCS_ASSIGN_OR_RETURN(const v1::ServerStatus before, GetStatus(store));
  const v1::RayHeads& heads = before.ray_heads();
  if (heads.active().has_leader() && !heads.spares().empty())
    GCS_RETURN_IF_ERROR(MoveLead(app, store, before).status());
  GCS_ASSIGN_OR_RETURN(const v1::ServerStatus after, MoveHead(app, store, heads));
  app.output().PrintResult({{"old_leader", before.leader()},
                            {"leader", after.leader()},
                            {"old_head", heads.active().host()},
                            {"head", after.ray_heads().active().host()}});
  return absl::OkStatus();
}

}  // namespace

void AddServerCommands(App& app) {
  app.AddForOneServer(app.root(), "status", "Show the server, its storage, tables and subscribers",
                      [&app](Accessors& store) { return PrintStatus(app.output(), store); });
  bool& moves_head = app.Make<bool>();
  app.Add(app.root(), "hand-over", "Have the leader resign, and wait until a standby leads",
          [&](Accessors& store) { return (moves_head ? HandOverHead : HandOver)(app, store); })
      .Flag("--head", "End Ray's head with what runs there, and wait until a spare replaces it",
            [&] { moves_head = true; });
}

}  // namespace gcs::cli
