#pragma once

#include <netdb.h>

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/time/time.h"
#include "base/files.h"
#include "base/host_port.h"

namespace gcs::rpc {

// The server's listening sockets. gRPC's own listener stops accepting for good the first time that
// the process is out of descriptors, so this accepts on a thread of its own and hands the
// connections over. It leaves the highest descriptors to the store and to the server's own calls,
// and closes a connection that would need one of those.
class PortListener {
 public:
  // Takes over a connected socket, on the listener's thread.
  using Accept = std::function<void(int listening, int connection)>;

  // Binds every address that the host has. It also raises the process's limit on descriptors as far
  // as it may. `dead_peer_timeout` is how long sent data may stay unacknowledged.
  static absl::StatusOr<std::unique_ptr<PortListener>> Bind(const HostPort& address,
                                                            absl::Duration dead_peer_timeout);
  ~PortListener();

  // The one that was picked, if it was given as 0.
  int port() const { return port_; }
  // Call it once. Until then, connections wait in the kernel.
  void Start(Accept accept);

 private:
  PortListener(int port, absl::Duration dead_peer_timeout);

  absl::Status Add(const addrinfo& address);
  void Run();
  void AcceptOne(int listening);
  void Refuse(absl::string_view why);

  int port_;
  const absl::Duration dead_peer_timeout_;
  const int descriptor_limit_;
  std::vector<FileDescriptor> sockets_;
  FileDescriptor ending_;
  Accept accept_;
  uint64_t refused_ = 0;  // Since the last line in the log.
  absl::Duration next_report_;
  std::thread thread_;
};

}  // namespace gcs::rpc
