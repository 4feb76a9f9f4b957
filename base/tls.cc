#include "base/tls.h"

#include <grpc/grpc_security.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <array>
#include <map>

#include "absl/strings/match.h"
#include "base/files.h"
#include "base/mutex.h"
#include "base/status.h"

namespace gcs {
namespace {

absl::StatusOr<std::string> ReadPem(const std::string& path, absl::string_view label) {
  if (path.empty()) return "";
  GCS_ASSIGN_OR_RETURN(std::string pem, ReadFile(path));
  if (absl::StrContains(pem, absl::StrCat(label, "-----"))) return pem;
  return Invalid(path, " holds no ", label, " in PEM form");
}

bool BelongTogether(const std::string& certificate_pem, const std::string& key_pem) {
  const auto open = [](const std::string& pem) {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  };
  char no_password[] = "";
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(open(certificate_pem).get(), nullptr, nullptr, no_password), X509_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(open(key_pem).get(), nullptr, nullptr, no_password), EVP_PKEY_free);
  const bool match =
      certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  return match;
}

absl::StatusOr<grpc::SslCredentialsOptions> ReadAnew(const TlsFiles& files) {
  if (files.certificate.empty() != files.key.empty()) {
    return Invalid("TLS needs a certificate and its key together");
  }
  grpc::SslCredentialsOptions pems;
  GCS_ASSIGN_OR_RETURN(pems.pem_root_certs, ReadPem(files.ca, "CERTIFICATE"));
  GCS_ASSIGN_OR_RETURN(pems.pem_cert_chain, ReadPem(files.certificate, "CERTIFICATE"));
  GCS_ASSIGN_OR_RETURN(pems.pem_private_key, ReadPem(files.key, "PRIVATE KEY"));
  if (!files.key.empty() && !BelongTogether(pems.pem_cert_chain, pems.pem_private_key)) {
    return Invalid(files.key, " is not the key of ", files.certificate);
  }
  return pems;
}

absl::StatusOr<grpc::SslCredentialsOptions> Read(const TlsFiles& files) {
  static Mutex& mutex = *new Mutex;
  static auto& last_fit = *new std::map<std::array<std::string, 3>, grpc::SslCredentialsOptions>;
  const std::array paths = {files.ca, files.certificate, files.key};
  absl::StatusOr<grpc::SslCredentialsOptions> pems = ReadAnew(files);
  const Lock lock(mutex);
  if (pems.ok()) last_fit[paths] = *pems;
  return last_fit.contains(paths) ? last_fit[paths] : pems;
}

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
    const grpc::SslCredentialsOptions pems = *Read(static_cast<Reloading*>(self)->files_);
    const grpc_ssl_pem_key_cert_pair pair{pems.pem_private_key.c_str(),
                                          pems.pem_cert_chain.c_str()};
    *config = grpc_ssl_server_certificate_config_create(
        pems.pem_root_certs.empty() ? nullptr : pems.pem_root_certs.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const TlsFiles files_;
};

}  // namespace

absl::StatusOr<ClientCredentials> ClientCredentials::Load(TlsFiles files) {
  ClientCredentials result;
  result.files_ = std::move(files);
  if (result.files_.empty()) result.credentials_ = grpc::InsecureChannelCredentials();
  GCS_RETURN_IF_ERROR(result.Reload());
  return result;
}

std::shared_ptr<grpc::ChannelCredentials> ClientCredentials::Current() {
  Reload().IgnoreError();
  return credentials_;
}

absl::Status ClientCredentials::Reload() {
  if (files_.empty()) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pems, Read(files_));
  std::string all = pems.pem_root_certs + pems.pem_cert_chain + pems.pem_private_key;
  if (all != loaded_) credentials_ = grpc::SslCredentials(pems);
  loaded_ = std::move(all);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files) {
  if (files.empty()) return grpc::InsecureServerCredentials();
  if (files.certificate.empty()) return Invalid("a server with TLS needs a certificate");
  GCS_RETURN_IF_ERROR(Read(files).status());
  return std::make_shared<Reloading>(files);
}

}  // namespace gcs
