#include "net/tls.h"

#include "base/environment.h"
#include "base/host_certificates.h"
#include "base/status.h"
#include "net/pem_files.h"

namespace gcs {

absl::StatusOr<ClientCredentials> ClientCredentials::Load(TlsFiles files) {
  ClientCredentials result;
  result.files_ = std::move(files);
  if (result.files_.empty()) result.credentials_ = grpc::InsecureChannelCredentials();
  // gRPC heeds a variable of its own, but not SSL_CERT_FILE.
  if (!result.files_.empty() && result.files_.ca.empty() &&
      !GetEnvironment("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH")) {
    const TlsFiles host{.ca = HostCaFile()};
    // A variable that was left over must not stop a server that never makes a call.
    if (ReadPemFiles(host).ok()) result.files_.ca = host.ca;
  }
  GCS_RETURN_IF_ERROR(result.Reload());
  return result;
}

std::shared_ptr<grpc::ChannelCredentials> ClientCredentials::Current() {
  Reload().IgnoreError();
  return credentials_;
}

absl::Status ClientCredentials::Reload() {
  if (files_.empty()) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pems, ReadPemFiles(files_));
  std::string all = pems.pem_root_certs + pems.pem_cert_chain + pems.pem_private_key;
  if (all != loaded_) credentials_ = grpc::SslCredentials(pems);
  loaded_ = std::move(all);
  return absl::OkStatus();
}

}  // namespace gcs
