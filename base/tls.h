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

// In both of these, an error names the file that is missing or unfit.

class ClientCredentials {
 public:
  static absl::StatusOr<ClientCredentials> Load(TlsFiles files);

  // For a new connection. It reads the files again, and keeps what it had if they are now unfit.
  std::shared_ptr<grpc::ChannelCredentials> Current();

 private:
  absl::Status Reload();

  TlsFiles files_;
  std::string loaded_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
};

// New connections see a change to the files within about a second.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files);

}  // namespace gcs
