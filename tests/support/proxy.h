#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <string>
#include <thread>

#include "absl/time/time.h"
#include "base/files.h"

namespace gcs {

// Passes TCP connections on to a loopback port, or lets their packets hang.
class Proxy {
 public:
  explicit Proxy(int target_port);
  ~Proxy();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  // From now on nothing gets through, and no connection is closed.
  void Cut() { is_cut_ = true; }
  // New connections work again. Those that were cut go on hanging.
  void Mend() { is_cut_ = false; }
  // The target now gets what those had been sent. Returns when it has read it all.
  void DeliverLate();
  // From now on, each answer of the target takes that much longer.
  void Delay(absl::Duration delay) { delay_ms_ = absl::ToInt64Milliseconds(delay); }
  // Only the connections that are open go on working.
  void RefuseNew() { refuses_new_ = true; }

 private:
  struct Link {
    FileDescriptor client;
    FileDescriptor target;
    bool hangs = false;
    // What the target has sent, and when it is due.
    std::deque<std::pair<absl::Duration, std::string>> delayed{};
  };

  void Run();
  void Accept();
  // Returns false once the link has ended.
  bool Pump(Link& link);

  const int target_port_;
  FileDescriptor listener_;
  const int port_;
  std::list<Link> links_;
  std::atomic<int64_t> delay_ms_ = 0;
  std::atomic<bool> is_cut_ = false;
  std::atomic<bool> refuses_new_ = false;
  std::atomic<bool> delivers_late_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace gcs
