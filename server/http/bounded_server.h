#pragma once

#include <httplib.h>

#include <memory>

#include "absl/status/status.h"
#include "net/tls.h"

namespace gcs::http {

// httplib's server, with the limits that it lacks: on the size of a request, on the time that a
// connection lasts, and on the number that wait. Each connection carries one request.
class BoundedServer final : public httplib::Server {
 public:
  BoundedServer();

  // A caller without a certificate gets through, so that probes need none.
  absl::Status UseTls(TlsFiles files);

 private:
  class Pool;

  bool process_and_close_socket(socket_t socket) override;

  TlsFiles files_;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls_{nullptr, SSL_CTX_free};
};

}  // namespace gcs::http
