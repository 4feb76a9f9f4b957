// The server's half of tls.h. It needs gRPC 1.51, so CMakeLists.txt leaves it out.

#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

#include "base/status.h"
#include "net/pem_files.h"
#include "net/tls.h"

namespace gcs {
namespace {

// gRPC's own watcher of files would take a new certificate together with the old key.
class Reloading final : public grpc::ServerCredentials {
 public:
  explicit Reloading(TlsFiles files) : files_(std::move(files)) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            files_.ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                              : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
            Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* self, grpc_ssl_server_certificate_config** config) {
    const grpc::SslCredentialsOptions pems = *ReadPemFiles(static_cast<Reloading*>(self)->files_);
    const grpc_ssl_pem_key_cert_pair pair{pems.pem_private_key.c_str(),
                                          pems.pem_cert_chain.c_str()};
    // gRPC asserts that there are roots, even when it asks no caller for a certificate.
    const std::string& roots =
        pems.pem_root_certs.empty() ? pems.pem_cert_chain : pems.pem_root_certs;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const TlsFiles files_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files) {
  if (files.empty()) return grpc::InsecureServerCredentials();
  if (files.certificate.empty()) return Invalid("a server with TLS needs a certificate");
  GCS_RETURN_IF_ERROR(ReadPemFiles(files).status());
  return std::make_shared<Reloading>(files);
}

}  // namespace gcs
