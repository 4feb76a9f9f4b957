#pragma once

#include <string>

#include "absl/time/time.h"
#include "base/host_port.h"
#include "base/limits.h"
#include "base/tls.h"

namespace gcs::rpc {

struct ListenOptions {
  HostPort address{"127.0.0.1", 7379};
  // If set, every call but a health check must present it.
  std::string token{};
  TlsFiles tls{};
  size_t max_request_bytes = kMaxRequestBytes;
  // How often a silent connection is pinged, and how long it has to answer.
  absl::Duration keepalive_period = absl::Seconds(10);
  absl::Duration keepalive_timeout = absl::Seconds(20);
};

}  // namespace gcs::rpc
