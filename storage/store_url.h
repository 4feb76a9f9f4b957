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
  // Unless it has a password, takes that file's or else the environment's.
  void CompleteLogin(const std::string& other_password_file);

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

struct PostgresUrl {
  // As for Redis.
  std::string ToString() const;

  // The URL without our options. It may hold a password.
  std::string for_libpq{};
  // Its hosts and database.
  std::string place{};
  std::string name_space = "default";
  Timing timing{};
};

using StoreUrl = std::variant<MemoryUrl, DiskUrl, RedisUrl, PostgresUrl>;

// For a flag's help.
inline constexpr char kStoreUrlForms[] =
    "memory:, disk:DIRECTORY, postgresql://[USER@]HOST:PORT/DATABASE, redis[s]://[USER@]HOST:PORT "
    "or redis[s]+sentinel://HOST:PORT,.../NAME";

// Whether several servers can have the store open at once.
bool IsShared(const StoreUrl& url);

// What a server's other settings say of its store.
struct StoreDefaults {
  std::string redis_password_file;
  bool doubts_empty_store = false;  // As in Timing.
};
// Adds those, and what the environment says.
void Complete(const StoreDefaults& defaults, StoreUrl& url);

// Takes the URLs that docs/reference/gcsd.md lists. An error never repeats the password.
absl::StatusOr<StoreUrl> ParseStoreUrl(absl::string_view text);

}  // namespace gcs::storage
