#include "storage/postgres/store.h"

#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "storage/postgres/connection.h"
#include "storage/postgres/layout.h"
#include "storage/postgres/statements.h"
#include "storage/replication/position_text.h"

namespace gcs::storage {
namespace {

constexpr uint64_t kTables = 4;
constexpr size_t kLoggedBetweenSweeps = 4 * kMiB;
// A new snapshot is due when the log since the last is as large as that, or this. So snapshots at
// most double what is written, and the log at most doubles what a server has to load.
constexpr uint64_t kLeastLogBytes = 32 * kMiB;

// The first few of the entries, so that their statement ends within our patience.
absl::Span<const LogEntry> ForOneStatement(absl::Span<const LogEntry> entries) {
  size_t count = 0;
  for (size_t bytes = 0; count < entries.size() && bytes < kBatchBytes; ++count)
    bytes += entries[count].batch->bytes();
  return entries.first(count);
}

void VisitAll(const Batch& batch, Backend::Visitor visit) {
  for (size_t i = 0; i < batch.size(); ++i) visit(batch[i].key, batch[i].value);
}

class PostgresStore final : public SharedStore {
 public:
  explicit PostgresStore(const PostgresUrl& url)
      : name_space_(SqlValue::Text(url.name_space)),
        grace_(url.timing.grace),
        postgres_(url.for_libpq) {}

  absl::Status Check() {
    GCS_RETURN_IF_ERROR(postgres_.CheckUrl());
    GCS_RETURN_IF_ERROR(CheckRights());
    GCS_ASSIGN_OR_RETURN(const SqlRows orphans,
                         Run({{sql::kHasRecordsWithoutHead, {name_space_}}}));
    if (orphans.size() > 0 && orphans.integer(0, 0) != 0) {
      return FailedPrecondition(
          "not a GCS store: the namespace has rows in gcs_pages or gcs_log and none in gcs_heads; "
          "choose "
          "another with ?namespace=NAME");
    }
    return WarnOfSettings();
  }

  absl::StatusOr<Head> ReadHead(const Standby* announced) override {
    std::vector<SqlStatement> statements;
    if (announced != nullptr) {
      statements = {{sql::kCommitLazily},
                    {sql::kAnnounce,
                     {name_space_, SqlValue::Text(announced->address),
                      SqlValue::Integer(announced->revision), SqlValue::Integer(kFormatVersion)}}};
    }
    statements.push_back({sql::kReadHead, {name_space_}});
    GCS_ASSIGN_OR_RETURN(const SqlRows rows, Run(statements));
    GCS_RETURN_IF_ERROR(WarnOfSettings());
    GCS_ASSIGN_OR_RETURN(Head head, ParseHead(rows, postgres_.process_id()));
    if (head.claim.epoch.number == 0) head.store_process_changed = postgres_.uptime() < grace_;
    return head;
  }

  absl::StatusOr<std::vector<LogEntry>> ReadLog(Revision after) override {
    GCS_ASSIGN_OR_RETURN(const SqlRows rows,
                         Run({{sql::kReadLog, {name_space_, SqlValue::Integer(after)}}}));
    return ParseLog(rows);
  }

  // It reads all at once, since it begins with states that are older than its caller's head.
  absl::Status Scan(std::string& /*cursor*/, Backend::Visitor visit) override {
    GCS_ASSIGN_OR_RETURN(const SqlRows before, Run({{sql::kReadSnapshot, {name_space_}}}));
    if (before.size() == 0) return absl::OkStatus();
    const uint64_t generation = before.integer(0, 0);
    GCS_ASSIGN_OR_RETURN(bool is_whole, VisitPages(generation, before.integer(0, 1), visit));
    if (is_whole) {
      GCS_ASSIGN_OR_RETURN(is_whole, VisitLog(before.integer(0, 2), before.integer(0, 3), visit));
    }
    if (is_whole) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(const SqlRows after, Run({{sql::kReadSnapshot, {name_space_}}}));
    if (after.size() > 0 && after.integer(0, 0) == generation)
      return DataLoss("rows of gcs_pages or gcs_log are missing");
    return Aborted("the store was compacted while it was read");
  }

  absl::StatusOr<bool> Take(const Head& seen, const Claim& claim) override {
    const bool is_new = seen.claim.epoch.number == 0;
    if (is_new) GCS_RETURN_IF_ERROR(CreateTables());
    GCS_RETURN_IF_ERROR(LearnProcess());
    SqlStatement take = Fenced(
        is_new ? sql::kFound : sql::kTake, claim.epoch,
        {SqlValue::Text(claim.address), SqlValue::Integer(absl::ToInt64Milliseconds(claim.lease)),
         SqlValue::Text(ToString(claim.lineage)), Process(), SqlValue::Integer(kFormatVersion)});
    if (!is_new) {
      take.parameters.insert(
          take.parameters.end(),
          {SqlValue::Integer(seen.claim.epoch.number), SqlValue::Text(seen.claim.epoch.holder),
           SqlValue::Integer(seen.beat), SqlValue::Integer(seen.position.revision)});
    }
    must_sweep_ = true;
    return Write({take});
  }

  absl::StatusOr<bool> Append(const Epoch& epoch, Revision revision,
                              absl::Span<const LogEntry> entries) override {
    GCS_RETURN_IF_ERROR(LearnProcess());
    if (must_sweep_ || unswept_bytes_ >= kLoggedBetweenSweeps) GCS_RETURN_IF_ERROR(Sweep());
    while (!entries.empty()) {
      const absl::Span<const LogEntry> some = ForOneStatement(entries);
      GCS_ASSIGN_OR_RETURN(const bool is_stored, Store(epoch, some));
      if (is_stored && some.size() == entries.size()) return true;
      revision = some.back().to.revision;
      if (!is_stored) {
        // An earlier try, whose reply was lost, may have stored some.
        GCS_ASSIGN_OR_RETURN(const Head head, ReadHead(nullptr));
        revision = head.position.revision;
        if (head.claim.epoch != epoch || revision < entries.front().to.revision) return false;
      }
      while (!entries.empty() && entries.front().to.revision <= revision) entries.remove_prefix(1);
    }
    // This commit also waits until the replicas have what such a try has stored.
    return Renew(Fenced(sql::kRenew, epoch, {Process(), SqlValue::Integer(revision)}));
  }

  absl::StatusOr<bool> Stage(const Epoch& epoch, size_t number, const Batch& page) override {
    // The commit that puts the pages to use waits for them too.
    return Write({{sql::kCommitLazily},
                  Fenced(sql::kStage, epoch,
                         {SqlValue::Integer(number), SqlValue::Bytes(EncodeBatch(page))})});
  }

  absl::StatusOr<bool> Replace(const Epoch& epoch, size_t pages, const Position& to) override {
    must_sweep_ = true;
    return Write({Fenced(
        sql::kReplace, epoch,
        {SqlValue::Integer(pages), SqlValue::Integer(to.revision), SqlValue::Bytes(to.writer)})});
  }

  bool WantsSnapshot() const override { return wants_snapshot_; }

  absl::StatusOr<bool> Rebase(const Epoch& epoch, size_t pages, Revision revision) override {
    must_sweep_ = true;
    return Write(
        {Fenced(sql::kRebase, epoch, {SqlValue::Integer(pages), SqlValue::Integer(revision)})});
  }

  void Release(const Epoch& epoch) override {
    if (postgres_.connected()) Run({Fenced(sql::kRelease, epoch, {})}).IgnoreError();
  }

 private:
  absl::Status CheckRights() {
    GCS_ASSIGN_OR_RETURN(const SqlRows rights, postgres_.Run({sql::kReadRights}));
    const auto denied = [](const auto&... parts) {
      return Error(absl::StatusCode::kPermissionDenied, parts...);
    };
    const uint64_t tables = rights.integer(0, 1);
    if (const absl::string_view table = rights.text(0, 3); !table.empty())
      return denied("the user needs SELECT, INSERT, UPDATE and DELETE on the table ", table);
    if (tables == kTables) return absl::OkStatus();
    if (tables > 0) {
      return FailedPrecondition(
          "not a GCS store: the schema has only some of the tables gcs_heads, "
          "gcs_pages, gcs_log and gcs_standbys");
    }
    if (rights.integer(0, 2) != 0) return absl::OkStatus();
    return denied("the user may not create tables in ",
                  rights.text(0, 0).empty() ? "any schema of its search_path"
                                            : "the schema " + Quoted(rights.text(0, 0)),
                  "; give it one with CREATE SCHEMA AUTHORIZATION");
  }

  // Once for each server process, since a promoted replica has settings of its own.
  absl::Status WarnOfSettings() {
    if (checked_process_ == postgres_.process_id()) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(const SqlRows unsafe, postgres_.Run({sql::kReadUnsafeSettings}));
    checked_process_ = postgres_.process_id();
    for (int row = 0; row < unsafe.size(); ++row) {
      Log(Severity::kWarning, "PostgreSQL has ", unsafe.text(row, 0), " = ", unsafe.text(row, 1),
          unsafe.text(row, 0) == "autovacuum" ? ", so the store's tables will grow without bound"
                                              : ", and may lose writes that it has acknowledged");
    }
    return absl::OkStatus();
  }

  absl::Status CreateTables() {
    GCS_ASSIGN_OR_RETURN(const SqlRows rights, postgres_.Run({sql::kReadRights}));
    if (rights.integer(0, 1) == kTables) return absl::OkStatus();
    std::vector<SqlStatement> statements;
    for (const char* text : sql::kCreateTables) statements.push_back({text});
    return postgres_.Run(statements).status();
  }

  // A write names the process that takes it, which a new connection has yet to learn.
  absl::Status LearnProcess() {
    if (!postgres_.connected())
      GCS_RETURN_IF_ERROR(postgres_.Run(absl::Span<SqlStatement>()).status());
    return WarnOfSettings();
  }

  // These two return whether all was there.
  absl::StatusOr<bool> VisitPages(uint64_t generation, uint64_t pages, Backend::Visitor visit) {
    for (uint64_t next = 0; next < pages;) {
      GCS_ASSIGN_OR_RETURN(
          const SqlRows rows,
          Run({{sql::kReadPages,
                {name_space_, SqlValue::Integer(generation), SqlValue::Integer(next)}}}));
      if (rows.size() == 0) return false;
      for (int row = 0; row < rows.size(); ++row) {
        if (rows.integer(row, 0) != next++) return false;
        Batch page;
        if (!DecodeBatch(rows.text(row, 1), page))
          return DataLoss("a page of the store's snapshot is damaged");
        VisitAll(page, visit);
      }
    }
    return true;
  }

  absl::StatusOr<bool> VisitLog(Revision reached, Revision last, Backend::Visitor visit) {
    while (reached < last) {
      GCS_ASSIGN_OR_RETURN(const std::vector<LogEntry> entries, ReadLog(reached));
      if (entries.empty()) return false;
      for (const LogEntry& entry : entries) {
        if (std::exchange(reached, entry.to.revision) != entry.from.revision) return false;
        VisitAll(*entry.batch, visit);
      }
    }
    return true;
  }

  absl::StatusOr<bool> Store(const Epoch& epoch, absl::Span<const LogEntry> entries) {
    for (const LogEntry& entry : entries) unswept_bytes_ += LoggedBytes(entry);
    SqlStatement append = Fenced(sql::kAppend, epoch, {Process()});
    AddLogColumns(entries, append.parameters);
    return Renew(append);
  }

  absl::Status Sweep() {
    GCS_ASSIGN_OR_RETURN(const SqlRows swept,
                         Run({{sql::kCommitLazily}, {sql::kSweep, {name_space_}}}));
    must_sweep_ = swept.size() > 0 && swept.integer(0, 0) > 0;
    unswept_bytes_ = 0;
    return absl::OkStatus();
  }

  SqlValue Process() const { return SqlValue::Text(postgres_.process_id()); }

  SqlStatement Fenced(const char* text, const Epoch& epoch,
                      std::initializer_list<SqlValue> more) const {
    SqlStatement statement{
        text, {name_space_, SqlValue::Integer(epoch.number), SqlValue::Text(epoch.holder)}};
    statement.parameters.insert(statement.parameters.end(), more);
    return statement;
  }

  // These two return whether the last statement found the head as it expected.
  absl::StatusOr<bool> Write(absl::Span<const SqlStatement> statements) {
    GCS_ASSIGN_OR_RETURN(const SqlRows rows, RunWrite(statements));
    return rows.size() > 0;
  }

  absl::StatusOr<bool> Renew(const SqlStatement& statement) {
    GCS_ASSIGN_OR_RETURN(const SqlRows rows, RunWrite({&statement, 1}));
    wants_snapshot_ =
        rows.size() > 0 && rows.integer(0, 0) > std::max(rows.integer(0, 1), kLeastLogBytes);
    return rows.size() > 0;
  }

  absl::StatusOr<SqlRows> RunWrite(absl::Span<const SqlStatement> statements) {
    absl::StatusOr<SqlRows> rows = Run(statements);
    if (!rows.ok() && postgres_.met_lock())
      Run({{sql::kEndStuckWriter, {name_space_}}}).IgnoreError();
    return rows;
  }

  // Tables that do not exist count as empty.
  absl::StatusOr<SqlRows> Run(absl::Span<const SqlStatement> statements) {
    absl::StatusOr<SqlRows> rows = postgres_.Run(statements);
    if (absl::IsNotFound(rows.status())) return SqlRows();
    if (!absl::IsFailedPrecondition(rows.status())) return rows;
    return Within("not a GCS store of a format that this gcsd reads", rows.status());
  }

  const SqlValue name_space_;
  const absl::Duration grace_;
  PostgresConnection postgres_;
  std::string checked_process_;
  bool must_sweep_ = false;
  bool wants_snapshot_ = false;
  size_t unswept_bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const PostgresUrl& url) {
  auto store = std::make_unique<PostgresStore>(url);
  GCS_RETURN_IF_ERROR(store->Check());
  return store;
}

}  // namespace gcs::storage
