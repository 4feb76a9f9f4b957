#include "server/transport/own_callers.h"

#include <ifaddrs.h>
#include <netdb.h>

#include <array>

#include "absl/strings/str_replace.h"
#include "base/files.h"

namespace gcs::rpc {

absl::StatusOr<OwnCallers> OwnCallers::Of(HostPort head) {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return FileError("list", "this machine's addresses");
  OwnCallers callers;
  callers.head_ = std::move(head);
  for (const ifaddrs* one = interfaces; one != nullptr; one = one->ifa_next) {
    std::array<char, NI_MAXHOST> host{};
    if (one->ifa_addr != nullptr && getnameinfo(one->ifa_addr, sizeof(sockaddr_in6), host.data(),
                                                host.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      callers.local_hosts_.insert(host.data());
    }
  }
  freeifaddrs(interfaces);
  return callers;
}

bool OwnCallers::Include(absl::string_view authority, absl::string_view peer) const {
  const absl::StatusOr<HostPort> dialled = HostPort::Parse(authority);
  if (!dialled.ok() || dialled->port != head_.port ||
      (dialled->host != head_.host && !dialled->IsLoopback())) {
    return false;
  }
  const absl::StatusOr<HostPort> caller = HostPort::Parse(
      absl::StrReplaceAll(peer.substr(peer.find(':') + 1), {{"%5B", "["}, {"%5D", "]"}}));
  return caller.ok() && (caller->IsLoopback() || local_hosts_.contains(caller->host));
}

}  // namespace gcs::rpc
