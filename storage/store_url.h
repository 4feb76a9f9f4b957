#pragma once

#include <optional>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "base/host_port.h"

namespace gcs::storage {

struct MemoryUrl {};

struct DiskUrl {
  std::string directory;
};

// Paths of PEM files. With neither of the first two, the system's authorities are trusted.
struct RedisTls {
  std::string ca_file;
  std::string ca_directory;
  std::string certificate;
  std::string key;
  // If set, the server's certificate must be for this name.
  std::string server_name;
};

struct RedisUrl {
  // Leaves out the password.
  std::string ToString() const;

  HostPort address;
  std::string user;
  std::string password;
  // Stores in different namespaces share a Redis without seeing each other.
  std::string name_space = "default";
  std::optional<RedisTls> tls{};
  // Whether the address may be that of a Sentinel which watches just one primary.
  bool may_be_sentinel = false;
  // Whether a new store may be made in a namespace that holds the data of Ray's own server.
  bool imports_ray = false;
};

using StoreUrl = std::variant<MemoryUrl, DiskUrl, RedisUrl>;

// Takes memory:, disk:DIRECTORY or redis://[USER[:PASSWORD]@]HOST[:PORT][?namespace=NAME].
// An error never repeats the password.
absl::StatusOr<StoreUrl> ParseStoreUrl(absl::string_view text);

}  // namespace gcs::storage
