#pragma once

#include <string>

#include "net/tls.h"
#include "tests/support/matchers.h"
#include "tools/process/process.h"

namespace gcs {

// A certificate authority of the test's own.
class Authority {
 public:
  Authority() { Request({"-subj", "/CN=authority", "-out", ca(), "-keyout", Path("ca.key")}); }

  std::string ca() const { return Path("ca.pem"); }

  // `names` are as in "IP:127.0.0.1" or "DNS:host".
  TlsFiles Issue(const std::string& names = "IP:127.0.0.1") {
    const std::string stem = Path(std::to_string(++issued_));
    TlsFiles files{ca(), stem + ".pem", stem + ".key"};
    Request({"-subj", "/CN=test", "-addext", "subjectAltName=" + names, "-CA", ca(), "-CAkey",
             Path("ca.key"), "-out", files.certificate, "-keyout", files.key});
    return files;
  }

 private:
  std::string Path(const std::string& name) const { return directory_.Path(name); }

  static void Request(std::vector<std::string> options) {
    options.insert(options.begin(), {"openssl", "req", "-x509", "-nodes", "-days", "1", "-newkey",
                                     "ec", "-pkeyopt", "ec_paramgen_curve:P-256"});
    Process openssl(options);
    if (openssl.Wait() != 0) throw std::runtime_error(openssl.err());
  }

  const TempDir directory_;
  int issued_ = 0;
};

}  // namespace gcs
