#include "server/transport/port_listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <set>
#include <system_error>

#include "absl/time/clock.h"
#include "base/async/event_loop.h"
#include "base/log.h"
#include "base/status.h"

namespace gcs::rpc {
namespace {

// An eighth of the descriptors is kept in reserve, and at least so many.
constexpr int kLeastReserve = 64;
constexpr absl::Duration kReportEvery = absl::Seconds(10);
// Without a free descriptor, a connection can be neither accepted nor refused.
constexpr absl::Duration kAwaitDescriptor = absl::Milliseconds(20);

// Returns the limit.
int RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  const rlim_t reached = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? limit.rlim_max : limit.rlim_cur;
  return static_cast<int>(std::min<rlim_t>(reached, INT_MAX));
}

void SetOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof(value));
}

in_port_t& PortOf(sockaddr_storage& address) {
  return address.ss_family == AF_INET ? reinterpret_cast<sockaddr_in&>(address).sin_port
                                      : reinterpret_cast<sockaddr_in6&>(address).sin6_port;
}

}  // namespace

PortListener::PortListener(int port, absl::Duration dead_peer_timeout)
    : port_(port),
      dead_peer_timeout_(dead_peer_timeout),
      descriptor_limit_(RaiseDescriptorLimit()),
      ending_(eventfd(0, EFD_CLOEXEC)) {}

PortListener::~PortListener() {
  eventfd_write(ending_.get(), 1);
  if (thread_.joinable()) thread_.join();
}

absl::StatusOr<std::unique_ptr<PortListener>> PortListener::Bind(const HostPort& address,
                                                                 absl::Duration dead_peer_timeout) {
  std::unique_ptr<PortListener> listener(new PortListener(address.port, dead_peer_timeout));
  // Either wildcard stands for both families: one socket for both, or else one for IPv4.
  const bool is_wildcard = address.host == "0.0.0.0" || address.host == "::";
  const std::string context = "cannot listen on " + address.ToString();
  absl::Status status;
  for (const std::string& host :
       is_wildcard ? std::vector<std::string>{"::", "0.0.0.0"} : std::vector{address.host}) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), "0", &hints, &found); error != 0) {
      status = Invalid(gai_strerror(error));
      continue;
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
    std::set<std::string> seen;
    for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
      if (!seen.emplace(reinterpret_cast<const char*>(one->ai_addr), one->ai_addrlen).second)
        continue;
      status = listener->Add(*one);
      if (absl::IsAlreadyExists(status)) return Within(context, status);
    }
    if (!listener->sockets_.empty()) return listener;
  }
  return Within(context, status);
}

// ALREADY_EXISTS if the port is taken.
absl::Status PortListener::Add(const addrinfo& address) {
  sockaddr_storage bound{};
  socklen_t size = address.ai_addrlen;
  std::memcpy(&bound, address.ai_addr, size);
  PortOf(bound) = htons(port_);
  FileDescriptor listening(
      socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int fd = listening.get();
  if (fd >= 0) {
    SetOption(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (address.ai_family == AF_INET6) SetOption(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    // Connections inherit these two.
    SetOption(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    SetOption(fd, IPPROTO_TCP, TCP_USER_TIMEOUT,
              static_cast<int>(
                  std::min<int64_t>(absl::ToInt64Milliseconds(dead_peer_timeout_), INT_MAX)));
  }
  auto* generic = reinterpret_cast<sockaddr*>(&bound);
  if (fd < 0 || bind(fd, generic, size) != 0 || listen(fd, INT_MAX) != 0 ||
      getsockname(fd, generic, &size) != 0) {
    const int error = errno;
    const std::string why = std::generic_category().message(error);
    return error == EADDRINUSE ? AlreadyExists(why) : FailedPrecondition(why);
  }
  port_ = ntohs(PortOf(bound));
  sockets_.push_back(std::move(listening));
  return absl::OkStatus();
}

void PortListener::Start(Accept accept) {
  accept_ = std::move(accept);
  thread_ = std::thread([this] { Run(); });
}

void PortListener::Run() {
  std::vector<pollfd> ready = {{ending_.get(), POLLIN, 0}};
  for (const FileDescriptor& listening : sockets_) ready.push_back({listening.get(), POLLIN, 0});
  for (;;) {
    if (poll(ready.data(), ready.size(), /*timeout=*/-1) < 0) continue;
    if (ready.front().revents != 0) return;
    for (const pollfd& one : ready) {
      if (one.revents != 0) AcceptOne(one.fd);
    }
  }
}

void PortListener::AcceptOne(int listening) {
  const int connection = accept4(listening, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  const int reserve =
      std::min(std::max(kLeastReserve, descriptor_limit_ / 8), descriptor_limit_ / 2);
  if (connection < 0) {
    const int error = errno;
    if (error == EAGAIN || error == ECONNABORTED || error == EINTR) return;
    Refuse(std::generic_category().message(error));
    absl::SleepFor(kAwaitDescriptor);
  } else if (connection >= descriptor_limit_ - reserve) {
    // The kernel gives out the lowest free number, so all below are in use.
    close(connection);
    Refuse(absl::StrCat("all but ", reserve, " of the process's ", descriptor_limit_,
                        " file descriptors are in use; raise its hard limit"));
  } else {
    accept_(listening, connection);
  }
}

void PortListener::Refuse(absl::string_view why) {
  ++refused_;
  if (MonotonicNow() < next_report_) return;
  next_report_ = MonotonicNow() + kReportEvery;
  Log(Severity::kError, "refusing connections (", std::exchange(refused_, 0),
      " since the last such line): ", why);
}

}  // namespace gcs::rpc
