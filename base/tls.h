#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace gcs {

// Paths of PEM files. With none, there is no TLS.
struct TlsFiles {
  bool empty() const { return ca.empty() && certificate.empty() && key.empty(); }

  // What the other side's certificate must be signed by. A server that has it demands one.
  std::string ca{};
  // Our own. A client may have neither.
  std::string certificate{};
  std::string key{};
};

// An error names the file that is missing or unfit.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ClientCredentials(const TlsFiles& files);
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files);

}  // namespace gcs
