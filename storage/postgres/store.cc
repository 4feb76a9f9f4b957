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
// A statement takes no further entry once it has this much, so that it ends within our patience.
constexpr size_t kStatementWrites = 4 * kMaxBatchWrites;

// The first few of the entries.
absl::Span<const LogEntry> ForOneStatement(absl::Span<const LogEntry> entries) {
  size_t count = 0;
  for (size_t bytes = 0, writes = 0;
       count < entries.size() && bytes < kBatchBytes && writes < kStatementWrites; ++count) {
    bytes += entries[count].batch->bytes();
    writes += entries[count].batch->size();
  }
  return entries.first(count);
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
          "not a GCS store: the namespace has rows in gcs_records and none in gcs_heads; choose "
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

  absl::Status Scan(std::string& cursor, Backend::Visitor visit) override {
    GCS_ASSIGN_OR_RETURN(const SqlRows rows,
                         Run({{sql::kScan, {name_space_, SqlValue::Bytes(cursor)}}}));
    VisitRecords(rows, visit);
    cursor = rows.size() == 0 ? "" : std::string(rows.text(rows.size() - 1, 0));
    return absl::OkStatus();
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
    return Write(take);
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
    return Write(Fenced(sql::kRenew, epoch, {Process(), SqlValue::Integer(revision)}));
  }

  absl::StatusOr<bool> Stage(const Epoch& epoch, size_t number, const Batch& page) override {
    SqlStatement stage = Fenced(sql::kStage, epoch, {SqlValue::Integer(number)});
    AddRecordColumns({&page}, stage.parameters);
    stage.parameters.pop_back();  // A page erases nothing.
    return Write(stage);
  }

  absl::StatusOr<bool> Replace(const Epoch& epoch, size_t pages, const Position& to) override {
    must_sweep_ = true;
    return Write(Fenced(
        sql::kReplace, epoch,
        {SqlValue::Integer(pages), SqlValue::Integer(to.revision), SqlValue::Bytes(to.writer)}));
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
          "gcs_records, gcs_log and gcs_standbys");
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

  absl::StatusOr<bool> Store(const Epoch& epoch, absl::Span<const LogEntry> entries) {
    std::vector<const Batch*> batches;
    for (const LogEntry& entry : entries) {
      batches.push_back(entry.batch.get());
      unswept_bytes_ += LoggedBytes(entry);
    }
    SqlStatement append = Fenced(sql::kAppend, epoch, {Process()});
    AddLogColumns(entries, append.parameters);
    AddRecordColumns(batches, append.parameters);
    return Write(append);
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

  // Whether the statement found the head as it expected.
  absl::StatusOr<bool> Write(const SqlStatement& statement) {
    const absl::StatusOr<SqlRows> rows = Run({&statement, 1});
    if (rows.ok()) return rows->size() > 0;
    if (postgres_.met_lock()) Run({{sql::kEndStuckWriter, {name_space_}}}).IgnoreError();
    return rows.status();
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
  size_t unswept_bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const PostgresUrl& url) {
  auto store = std::make_unique<PostgresStore>(url);
  GCS_RETURN_IF_ERROR(store->Check());
  return store;
}

}  // namespace gcs::storage
