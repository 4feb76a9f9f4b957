#include "storage/postgres/connection.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <postgresql/libpq-fe.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/limits.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

// Below the grace, so that a leader has found a new primary before any standby may take it.
constexpr absl::Duration kPatience = absl::Seconds(2);
// The server is silent while a request is on its way, and while it stores that.
constexpr absl::Duration kPatiencePerMiB = absl::Seconds(1);

// Begins each transaction, and its settings end with that. The lock's timeout keeps retries from
// piling up behind a commit that waits for a replica. Our statements are written for the primary
// keys, and the planner must take those even before a table has statistics.
constexpr char kPreamble[] = R"sql(
SELECT extract(epoch FROM pg_postmaster_start_time())::text,
       extract(epoch FROM now() - pg_postmaster_start_time())::bigint, pg_is_in_recovery(),
       set_config('lock_timeout', '1s', true), set_config('client_min_messages', 'warning', true),
       set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
       set_config('enable_sort', 'off', true), set_config('jit', 'off', true))sql";

constexpr absl::string_view kLockNotAvailable = "55P03";
constexpr absl::string_view kReadOnly = "25006";

absl::string_view FieldOf(const PGresult* result, int field) {
  return absl::NullSafeStringView(PQresultErrorField(result, field));
}

// libpq writes a few lines for each host that it has tried.
std::string OnOneLine(absl::string_view text) {
  return absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty()), " ");
}

// A failed login has no SQLSTATE that libpq would show.
absl::Status FromFailedLogin(const PGconn* connection) {
  const std::string text = OnOneLine(PQerrorMessage(connection));
  const auto says = [&](const char* words) { return absl::StrContains(text, words); };
  if (PQconnectionNeedsPassword(connection) != 0 || says("authentication failed") ||
      says("pg_hba.conf") || says("does not exist")) {
    return absl::UnauthenticatedError("PostgreSQL refused the login: " + text);
  }
  if (says("the database system is") || says("too many") || says("read-only")) {
    return Exhausted("PostgreSQL takes no writes now: ", text);
  }
  return Unavailable("cannot reach PostgreSQL: ", text);
}

absl::StatusCode CodeOf(absl::string_view state) {
  if (state == "42P01") return absl::StatusCode::kNotFound;
  if (state == "42501") return absl::StatusCode::kPermissionDenied;
  // A column is missing, or has another type.
  if (state == "42703" || state == "42804" || state == "42883")
    return absl::StatusCode::kFailedPrecondition;
  // Class 53 is a lack of disk, memory or connections.
  if (absl::StartsWith(state, "53") || state == kLockNotAvailable || state == kReadOnly)
    return absl::StatusCode::kResourceExhausted;
  return absl::StatusCode::kUnavailable;
}

// PostgreSQL reports success when a commit's wait for its replicas is cancelled, and only warns.
void NoteUnreplicated(void* flag, const PGresult* notice) {
  if (FieldOf(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN")
    *static_cast<bool*>(flag) = true;
}

bool Send(PGconn* connection, const SqlStatement& statement) {
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const SqlValue& parameter : statement.parameters) {
    types.push_back(parameter.type);
    values.push_back(parameter.encoded.data());
    sizes.push_back(static_cast<int>(parameter.encoded.size()));
  }
  constexpr int kBinary = 1;
  const std::vector formats(types.size(), kBinary);
  return PQsendQueryParams(connection, statement.text, static_cast<int>(types.size()), types.data(),
                           values.data(), sizes.data(), formats.data(), kBinary) == 1;
}

absl::Status LastError(const PGconn* connection) {
  return Unavailable(OnOneLine(PQerrorMessage(connection)));
}

}  // namespace

void PostgresConnection::Close::operator()(pg_conn* connection) const { PQfinish(connection); }

absl::Status PostgresConnection::CheckUrl() const {
  char* error = nullptr;
  PQconninfoFree(PQconninfoParse(url_.c_str(), &error));
  if (error == nullptr) return absl::OkStatus();
  const std::string text = OnOneLine(error);
  PQfreemem(error);
  // libpq quotes what it dislikes, and only a parameter's name is sure to be no secret.
  const bool names_parameter = absl::StartsWith(text, "invalid URI query parameter");
  return Invalid("libpq does not take the URL: ",
                 names_parameter ? text : text.substr(0, text.find_first_of(":\"")),
                 names_parameter ? "; ours are namespace, lease and grace" : "");
}

absl::StatusOr<SqlRows> PostgresConnection::Run(absl::Span<const SqlStatement> statements) {
  met_lock_ = is_unreplicated_ = false;
  GCS_RETURN_IF_ERROR(Connect());
  absl::StatusOr<std::vector<SqlRows>> results = Exchange(statements);
  if (!results.ok())
    return Disconnect(Within("lost the connection to PostgreSQL", results.status()));
  for (const SqlRows& result : *results) {
    if (PQresultStatus(result.get()) != PGRES_FATAL_ERROR) {
      if (&result == &results->front()) GCS_RETURN_IF_ERROR(NoteProcess(result));
      continue;
    }
    const absl::string_view state = FieldOf(result.get(), PG_DIAG_SQLSTATE);
    met_lock_ = state == kLockNotAvailable;
    const absl::Status error = Error(
        CodeOf(state), "PostgreSQL answered: ", FieldOf(result.get(), PG_DIAG_MESSAGE_PRIMARY),
        met_lock_ ? "; an earlier commit may be waiting for a synchronous replica" : "");
    return state == kReadOnly || absl::IsUnavailable(error) ? Disconnect(error) : error;
  }
  if (is_unreplicated_) return Unavailable("PostgreSQL did not wait for its synchronous replica");
  return std::move(results->back());
}

absl::Status PostgresConnection::Connect() {
  if (connected()) return absl::OkStatus();
  // What the URL says comes last, and so prevails.
  const std::string target = GetEnvironment("PGTARGETSESSIONATTRS").value_or("read-write");
  const std::string timeout = GetEnvironment("PGCONNECT_TIMEOUT").value_or("2");
  const char* const names[] = {"target_session_attrs", "connect_timeout",
                               "fallback_application_name", "dbname", nullptr};
  const char* const values[] = {target.c_str(), timeout.c_str(), "gcsd", url_.c_str(), nullptr};
  connection_.reset(PQconnectdbParams(names, values, /*expand_dbname=*/1));
  PGconn* connection = connection_.get();
  if (PQstatus(connection) != CONNECTION_OK) return Disconnect(FromFailedLogin(connection));
  PQsetNoticeReceiver(connection, NoteUnreplicated, &is_unreplicated_);
  has_answered_ = false;
  if (PQsetnonblocking(connection, 1) == 0 && PQenterPipelineMode(connection) == 1)
    return absl::OkStatus();
  return Disconnect(LastError(connection));
}

absl::StatusOr<std::vector<SqlRows>> PostgresConnection::Exchange(
    absl::Span<const SqlStatement> statements) {
  PGconn* connection = connection_.get();
  bool is_sent = Send(connection, {kPreamble});
  size_t bytes = 0;
  for (const SqlStatement& statement : statements) {
    is_sent = is_sent && Send(connection, statement);
    for (const SqlValue& parameter : statement.parameters) bytes += parameter.encoded.size();
  }
  if (!is_sent || PQpipelineSync(connection) != 1) return LastError(connection);
  // A null follows each statement's result. A commit that fails adds a result.
  for (std::vector<SqlRows> results;;) {
    GCS_RETURN_IF_ERROR(AwaitResult(kPatience + kPatiencePerMiB * (bytes / kMiB)));
    SqlRows result(PQgetResult(connection));
    if (PQstatus(connection) != CONNECTION_OK) return LastError(connection);
    if (result.get() == nullptr) continue;
    if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) return results;
    results.push_back(std::move(result));
  }
}

absl::Status PostgresConnection::AwaitResult(absl::Duration patience) {
  PGconn* connection = connection_.get();
  while (PQisBusy(connection) == 1) {
    const int has_unsent = PQflush(connection);
    if (has_unsent < 0) return LastError(connection);
    // Flushing also reads.
    if (PQisBusy(connection) == 0) break;
    pollfd socket{PQsocket(connection), static_cast<short>(POLLIN | (has_unsent * POLLOUT)), 0};
    // TLS may have read more than libpq had room for.
    const auto* tls = static_cast<const SSL*>(PQsslStruct(connection, "OpenSSL"));
    if ((tls == nullptr || SSL_pending(tls) == 0) &&
        poll(&socket, 1, static_cast<int>(absl::ToInt64Milliseconds(patience))) == 0)
      return Unavailable("it did not answer in time");
    if (PQconsumeInput(connection) == 0) return LastError(connection);
  }
  return absl::OkStatus();
}

// A pooler keeps our connection open while it moves to another server.
absl::Status PostgresConnection::NoteProcess(const SqlRows& facts) {
  if (facts.integer(0, 2) != 0) return Disconnect(Exhausted("PostgreSQL is a read-only replica"));
  const std::string earlier = std::exchange(process_id_, std::string(facts.text(0, 0)));
  uptime_ = absl::Seconds(static_cast<int64_t>(facts.integer(0, 1)));
  if (!std::exchange(has_answered_, true) || earlier == process_id_) return absl::OkStatus();
  return Unavailable("another PostgreSQL process has answered");
}

absl::Status PostgresConnection::Disconnect(absl::Status cause) {
  connection_.reset();
  return cause;
}

}  // namespace gcs::storage
