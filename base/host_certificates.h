#pragma once

#include <string>

namespace gcs {

// The PEM file of the authorities that this host trusts: $SSL_CERT_FILE, or else the one that its
// distribution keeps. Empty if there is none. The place that OpenSSL and libcurl know is that of
// the machine which built them.
std::string HostCaFile();

}  // namespace gcs
