#include "base/host_certificates.h"

#include <unistd.h>

#include "base/environment.h"

namespace gcs {
namespace {

constexpr const char* kBundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // Alpine
};

}  // namespace

std::string HostCaFile() {
  if (std::string chosen = GetEnvironment("SSL_CERT_FILE").value_or(""); !chosen.empty())
    return chosen;
  for (const char* path : kBundles) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace gcs
