#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "base/host_port.h"
#include "storage/timing.h"

namespace gcs::storage {

struct MemoryUrl {};

struct DiskUrl {
  std::string directory;
};

// Paths of PEM files. With neither of the first two, the system's authorities are trusted.
struct RedisTls {
  std::string ca_file{};
  std::string ca_directory{};
  std::string certificate{};
  std::string key{};
  // What the server's certificate must be for. By default, the host that is connected to.
  std::string server_name{};
  // Without a `server_name`, takes a certificate for any name, as Ray does.
  bool accepts_any_name = false;
};

struct RedisLogin {
  std::string user;
  std::string password;
};

struct RedisUrl {
  // Leaves out the password and all options but the namespace.
  std::string ToString() const;
  // Each call reads the password's file again.
  absl::StatusOr<RedisLogin> Login() const;
  absl::StatusOr<RedisLogin> SentinelLogin() const;

  // Of Sentinels if there is a `primary_name`. Otherwise any that is a primary or in a Cluster will
  // do.
  std::vector<HostPort> addresses{};
  std::string primary_name{};
  std::string user{};
  std::string password{};
  std::string password_file{};
  // Without it, a Sentinel that wants a password gets the store's.
  std::string sentinel_password_file{};
  // Stores in different namespaces share a Redis without seeing each other.
  std::string name_space = "default";
  std::optional<RedisTls> tls{};
  // How many replicas must have a write before it counts.
  int replicas = 0;
  Timing timing{};
  // Whether the address may be that of a Sentinel which watches just one primary.
  bool may_be_sentinel = false;
  // Whether a new store may be made in a namespace that holds the data of Ray's own server.
  bool imports_ray = false;
};

using StoreUrl = std::variant<MemoryUrl, DiskUrl, RedisUrl>;

// Takes the URLs that docs/operating.md lists. An error never repeats the password.
absl::StatusOr<StoreUrl> ParseStoreUrl(absl::string_view text);

}  // namespace gcs::storage
