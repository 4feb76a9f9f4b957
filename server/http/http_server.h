#pragma once

#include <memory>

#include "server/http/loop_inspector.h"
#include "server/transport/listen_options.h"

namespace gcs::http {

// Metrics, health and the status page, on threads of their own.
class HttpServer {
 public:
  // It takes its tokens and certificates from `access`. The window must outlive it.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const HostPort& address,
                                                           const rpc::ListenOptions& access,
                                                           LoopInspector& inspector);
  virtual ~HttpServer() = default;
};

}  // namespace gcs::http
