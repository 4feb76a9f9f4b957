#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/process/process.h"

namespace gcs {

// A gcsd on a free loopback port, which it keeps across restarts.
class ServerProcess {
 public:
  ServerProcess(std::string binary, std::vector<std::string> flags);

  // Returns when it is serving, or has logged `news`. If it is running, it is first killed with
  // SIGKILL.
  absl::Status Start(absl::string_view news = "serving");
  // Returns at once.
  void Launch() { process_.emplace(command_); }
  absl::Status StandBy() { return Start("standing by"); }

  const std::string& address() const { return address_; }
  Process& process() { return *process_; }

 private:
  std::vector<std::string> command_;
  FileDescriptor reservation_;
  std::string address_;
  std::optional<Process> process_;
};

// A redis-server on a free loopback port, which it keeps across restarts, as it does its directory.
class RedisProcess {
 public:
  // Unless `options` say otherwise, it saves nothing.
  explicit RedisProcess(std::vector<std::string> options = {});

  // As ServerProcess::Start. `more` are options for this run only.
  absl::Status Start(const std::vector<std::string>& more = {},
                     absl::string_view news = "Ready to accept connections");

  int port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  // With a short grace, since a server waits that out on a Redis that has just started.
  std::string url() const { return "redis://" + address() + "?grace=600ms"; }
  const TempDir& directory() const { return directory_; }
  Process& process() { return *process_; }

  // What redis-cli prints for the command, without the last newline.
  std::string Cli(std::vector<std::string> command) const;

 private:
  const std::vector<std::string> options_;
  const TempDir directory_;
  FileDescriptor reservation_;
  int port_;
  std::optional<Process> process_;
};

// A free loopback port. While `reservation` is open, the system gives it to nobody who asks for
// just any port, and it refuses connections unless a server listens on it.
int ReservePort(FileDescriptor& reservation);

}  // namespace gcs
