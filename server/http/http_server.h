#pragma once

#include <memory>

#include "server/http/loop_inspector.h"
#include "server/transport/listen_options.h"

namespace gcs::http {

// Metrics, health and the status page, on threads of their own.
class HttpServer {
 public:
  // It takes its tokens and certificates from `access`. `head_id` is that of the Ray node which has
  // started the server, if any. The inspector must outlive it.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const HostPort& address,
                                                           const rpc::ListenOptions& access,
                                                           const std::string& head_id,
                                                           LoopInspector& inspector);
  virtual ~HttpServer() = default;
};

}  // namespace gcs::http
