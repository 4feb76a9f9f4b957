#include "tests/support/proxy.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <vector>

#include "base/async/event_loop.h"
#include "base/check.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

// Takes what is there. Returns false at the end of the stream.
bool Drain(const FileDescriptor& from, absl::FunctionRef<void(absl::string_view)> take) {
  std::array<char, 65536> buffer;
  for (;;) {
    const ssize_t count = recv(from.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count <= 0) return count < 0 && errno == EAGAIN;
    take({buffer.data(), static_cast<size_t>(count)});
  }
}

void Send(const FileDescriptor& to, absl::string_view bytes) {
  send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool Move(const FileDescriptor& from, const FileDescriptor& to) {
  return Drain(from, [&](absl::string_view bytes) { Send(to, bytes); });
}

}  // namespace

Proxy::Proxy(int target_port) : target_port_(target_port), port_(ReservePort(listener_)) {
  GCS_CHECK(listen(listener_.get(), SOMAXCONN) == 0);
  thread_ = std::thread([this] { Run(); });
}

Proxy::~Proxy() {
  stopping_ = true;
  thread_.join();
}

void Proxy::DeliverLate() {
  delivers_late_ = true;
  GCS_CHECK(WaitUntil([this] { return !delivers_late_; }));
}

void Proxy::Run() {
  while (!stopping_) {
    std::vector<pollfd> watched = {{listener_.get(), POLLIN, 0}};
    for (const Link& link : links_) {
      if (link.hangs) continue;
      watched.insert(watched.end(),
                     {{link.client.get(), POLLIN, 0}, {link.target.get(), POLLIN, 0}});
    }
    poll(watched.data(), watched.size(), /*timeout=*/10);
    if (watched[0].revents != 0) Accept();
    const bool delivers_late = delivers_late_;
    links_.remove_if([&](Link& link) {
      if (!link.hangs || !delivers_late) return !Pump(link);
      Move(link.client, link.target);
      shutdown(link.target.get(), SHUT_WR);
      ReadAll(link.target, "the target").IgnoreError();
      return true;
    });
    if (delivers_late) delivers_late_ = false;
  }
}

void Proxy::Accept() {
  Link link{FileDescriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)),
            FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))};
  if (refuses_new_) return;
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(target_port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(link.target.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) ==
      0) {
    links_.push_back(std::move(link));
  }
}

bool Proxy::Pump(Link& link) {
  link.hangs |= is_cut_;
  if (link.hangs) return true;
  const bool is_open =
      Move(link.client, link.target) && Drain(link.target, [&](absl::string_view bytes) {
        link.delayed.emplace_back(MonotonicNow() + absl::Milliseconds(delay_ms_.load()), bytes);
      });
  for (; !link.delayed.empty() && link.delayed.front().first <= MonotonicNow();
       link.delayed.pop_front())
    Send(link.client, link.delayed.front().second);
  return is_open;
}

}  // namespace gcs
