#include "base/tls.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>

#include "absl/strings/match.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs {
namespace {

absl::StatusOr<std::string> ReadPem(const std::string& path, absl::string_view label) {
  if (path.empty()) return "";
  GCS_ASSIGN_OR_RETURN(std::string pem, ReadFile(path));
  if (absl::StrContains(pem, absl::StrCat(label, "-----"))) return pem;
  return Invalid(path, " holds no ", label, " in PEM form");
}

absl::StatusOr<grpc::SslCredentialsOptions> Read(const TlsFiles& files) {
  if (files.certificate.empty() != files.key.empty()) {
    return Invalid("TLS needs a certificate and its key together");
  }
  grpc::SslCredentialsOptions pems;
  GCS_ASSIGN_OR_RETURN(pems.pem_root_certs, ReadPem(files.ca, "CERTIFICATE"));
  GCS_ASSIGN_OR_RETURN(pems.pem_cert_chain, ReadPem(files.certificate, "CERTIFICATE"));
  GCS_ASSIGN_OR_RETURN(pems.pem_private_key, ReadPem(files.key, "PRIVATE KEY"));
  return pems;
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ClientCredentials(const TlsFiles& files) {
  if (files.empty()) return grpc::InsecureChannelCredentials();
  GCS_ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pems, Read(files));
  return grpc::SslCredentials(pems);
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files) {
  if (files.empty()) return grpc::InsecureServerCredentials();
  if (files.certificate.empty()) return Invalid("a server with TLS needs a certificate");
  GCS_ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pems, Read(files));
  grpc::SslServerCredentialsOptions options(
      files.ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                       : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = pems.pem_root_certs;
  options.pem_key_cert_pairs.push_back({pems.pem_private_key, pems.pem_cert_chain});
  return grpc::SslServerCredentials(options);
}

}  // namespace gcs
