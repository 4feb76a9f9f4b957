#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "base/host_port.h"

namespace gcs::rpc {

// Tells the processes of the Ray head that has started this server from other callers. They run on
// this machine, and dial the server by the head's address or by loopback. A caller that comes
// through a balancer has dialled that, even if the balancer runs here.
class OwnCallers {
 public:
  static absl::StatusOr<OwnCallers> Of(HostPort head);

  // As gRPC gives them, such as "10.0.0.1:6379" and "ipv4:10.0.0.1:51234".
  bool Include(absl::string_view authority, absl::string_view peer) const;

 private:
  HostPort head_;
  std::set<std::string> local_hosts_;
};

}  // namespace gcs::rpc
