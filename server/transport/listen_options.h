#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "base/host_port.h"
#include "base/limits.h"
#include "net/tls.h"
#include "server/access/identities.h"
#include "server/transport/token_authority.h"

namespace gcs::rpc {

// Where the server listens, whom it lets in, and how much.
struct ListenOptions {
  // For the server's own calls, to the leader and to raylets.
  TlsFiles OutboundTls() const {
    return {peer_ca.empty() ? tls.ca : peer_ca, tls.certificate, tls.key};
  }

  bool AsksForToken() const { return !token.empty() || identities || authority; }
  // What those calls present. Empty for none.
  std::string OutboundToken() const { return authority ? authority->OwnToken() : token; }

  HostPort address{"127.0.0.1", 7379};
  // If the first is set, every call but a health check must present one of them.
  std::string token{};
  std::string read_token{};
  // If set, callers may present its tokens too.
  std::shared_ptr<access::Identities> identities{};
  // If set, it judges every other token.
  std::shared_ptr<TokenAuthority> authority{};
  TlsFiles tls{};
  // What the certificates of those that the server calls must be signed by.
  std::string peer_ca{};
  // Set for the server of a head that may be passive: the address that its own processes dial, and
  // what their calls are marked with.
  std::string head_host{};
  std::string head_tag{};
  // How many calls of gcs.v1 may be open outside sessions, and how many may be forwarded.
  uint64_t max_calls = 100'000;
  // How many IoThreads there are, if not as many as suit the cores.
  std::optional<size_t> io_threads{};
  size_t max_request_bytes = kMaxRequestBytes;
  // How often a silent connection is pinged, and how long it has to answer.
  absl::Duration keepalive_period = absl::Seconds(10);
  absl::Duration keepalive_timeout = absl::Seconds(20);
};

}  // namespace gcs::rpc
