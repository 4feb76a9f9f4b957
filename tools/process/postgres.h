#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/process/process.h"

namespace gcs {

// Debian's PostgreSQL on a free loopback port, which it keeps across restarts, as it does its data.
// The ordinary user `gcs` has the password `secret`, and owns one schema in the database
// `postgres`.
class PostgresProcess {
 public:
  // `settings` are such as "fsync=off".
  explicit PostgresProcess(std::vector<std::string> settings = {});
  ~PostgresProcess();

  // Returns when it takes connections. If it is running, it is first killed.
  absl::Status Start();
  // Drops its data, and starts as a replica of `primary`.
  absl::Status Follow(const PostgresProcess& primary);
  // Every one of its processes gets SIGKILL.
  void Kill();
  // In good order, so that its replicas have all that it wrote.
  void Stop();

  int port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  // With a short grace, since a server waits that out on a PostgreSQL that has just started.
  std::string url() const { return UrlOf(address()); }
  static std::string UrlOf(const std::string& addresses);

  // Writes a file that the server may read, and returns its path.
  std::string Give(const std::string& name, absl::string_view content) const;
  // What psql prints for the superuser's statements, without the last newline.
  std::string Sql(const std::string& statements) const;
  // The statements that make the tables of `gcs` and fill them, compressed with gzip.
  std::string Dump() const;
  // PostgreSQL and PgBouncer refuse to run as root.
  std::vector<std::string> AsItsUser(std::vector<std::string> command) const;

 private:
  const std::vector<std::string> settings_;
  const TempDir directory_;
  const bool is_given_away_;
  FileDescriptor reservation_;
  const int port_;
  std::optional<Process> process_;
};

// A PgBouncer in transaction mode, with several backends for its clients to meet in turn.
class PgBouncerProcess {
 public:
  absl::Status Start(const PostgresProcess& target);
  // Its clients stay connected.
  absl::Status MoveTo(const PostgresProcess& target);

  std::string url() const { return PostgresProcess::UrlOf("127.0.0.1:" + std::to_string(port_)); }

 private:
  std::string Configure(const PostgresProcess& target) const;

  const PostgresProcess* home_ = nullptr;
  FileDescriptor reservation_;
  int port_ = 0;
  std::optional<Process> process_;
};

}  // namespace gcs
