#include "net/pem_files.h"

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

}  // namespace

absl::StatusOr<grpc::SslCredentialsOptions> ReadPemFiles(const TlsFiles& files) {
  static Mutex& mutex = *new Mutex;
  static auto& last_fit = *new std::map<std::array<std::string, 3>, grpc::SslCredentialsOptions>;
  const std::array paths = {files.ca, files.certificate, files.key};
  absl::StatusOr<grpc::SslCredentialsOptions> pems = ReadAnew(files);
  const Lock lock(mutex);
  if (pems.ok()) last_fit[paths] = *pems;
  return last_fit.contains(paths) ? last_fit[paths] : pems;
}

}  // namespace gcs
