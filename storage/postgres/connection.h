#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "storage/postgres/values.h"

struct pg_conn;

namespace gcs::storage {

struct SqlStatement {
  const char* text;
  std::vector<SqlValue> parameters{};
};

// A blocking connection, for one thread, to a PostgreSQL primary. It connects when first used, and
// again after it has lost the server. It keeps no state in the session, so a pooler may give each
// transaction to another backend.
//
// After an error, the transaction may or may not have committed. Errors name their cause:
//   UNAUTHENTICATED, PERMISSION_DENIED: the login is refused, or does not allow the statement.
//   NOT_FOUND: a table does not exist.
//   FAILED_PRECONDITION: a table has other columns.
//   RESOURCE_EXHAUSTED: PostgreSQL is there, but cannot do it now.
//   UNAVAILABLE: anything else, such as another process having answered than last time.
class PostgresConnection {
 public:
  // Takes a URL of libpq's.
  explicit PostgresConnection(std::string url) : url_(std::move(url)) {}

  // Whether libpq understands the URL. The error does not repeat it.
  absl::Status CheckUrl() const;

  // Runs the statements as one transaction, in one round trip. Returns the last one's rows.
  absl::StatusOr<SqlRows> Run(absl::Span<const SqlStatement> statements);
  absl::StatusOr<SqlRows> Run(SqlStatement statement) { return Run({&statement, 1}); }

  bool connected() const { return connection_ != nullptr; }
  // Whether the last transaction failed because another held a lock for too long.
  bool met_lock() const { return met_lock_; }

  // These are of the server process that answered last.
  const std::string& process_id() const { return process_id_; }
  absl::Duration uptime() const { return uptime_; }

 private:
  struct Close {
    void operator()(pg_conn* connection) const;
  };

  absl::Status Connect();
  absl::StatusOr<std::vector<SqlRows>> Exchange(absl::Span<const SqlStatement> statements);
  // Sends what is unsent, and waits until libpq has a result.
  absl::Status AwaitResult(absl::Duration patience);
  absl::Status NoteProcess(const SqlRows& facts);
  absl::Status Disconnect(absl::Status cause);

  const std::string url_;
  std::unique_ptr<pg_conn, Close> connection_;
  std::string process_id_;
  absl::Duration uptime_;
  bool has_answered_ = false;  // Since it connected.
  bool met_lock_ = false;
  bool is_unreplicated_ = false;
};

}  // namespace gcs::storage
