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

// In both of these, an error names the file that is missing or unfit. Files that this process has
// once found fit are never that: it goes on with what they held, since they may be half replaced.

class ClientCredentials {
 public:
  static absl::StatusOr<ClientCredentials> Load(TlsFiles files);

  // For a new connection. It reads the files again.
  std::shared_ptr<grpc::ChannelCredentials> Current();

 private:
  absl::Status Reload();

  TlsFiles files_;
  std::string loaded_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
};

// Each new connection reads the files again. The result must outlive the server.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files);

}  // namespace gcs
