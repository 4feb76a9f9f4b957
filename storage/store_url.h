#pragma once

#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "base/host_port.h"

namespace gcs::storage {

struct MemoryUrl {};

struct DiskUrl {
  std::string directory;
};

struct RedisUrl {
  // Leaves out the password.
  std::string ToString() const;

  HostPort address;
  std::string user;
  std::string password;
  // Stores in different namespaces share a Redis without seeing each other.
  std::string name_space = "default";
  // Whether a new store may be made in a namespace that holds the data of Ray's own server.
  bool imports_ray = false;
};

using StoreUrl = std::variant<MemoryUrl, DiskUrl, RedisUrl>;

// Takes memory:, disk:DIRECTORY or redis://[USER[:PASSWORD]@]HOST[:PORT][?namespace=NAME].
// An error never repeats the password.
absl::StatusOr<StoreUrl> ParseStoreUrl(absl::string_view text);

}  // namespace gcs::storage
