#pragma once

#include "base/async/event_loop.h"
#include "gcs/v1/node.pb.h"
#include "server/ray/raylet/peer_transport.h"

namespace gcs::ray {

// A quick failure detector for one raylet, which need not be registered. It probes several times a
// second until it is destroyed. It belongs to the loop.
class RayletWatch {
 public:
  struct Options {
    // A raylet that is silent for so long is lost. One that refuses connections is lost at once.
    absl::Duration patience;
    // Silence does not count while this is false, since the fault may be this server's.
    std::function<bool()> is_in_touch = [] { return true; };
  };
  // Hears of each answer, and each time that the raylet is found lost. It may destroy the watch.
  using OnVerdict = std::function<void(bool is_well)>;

  RayletWatch(EventLoop& loop, PeerTransport& transport, const v1::Node& node, Options options,
              OnVerdict on_verdict);

  const std::string& node_id() const { return node_id_; }
  // Since the end of its last silence of a second or more. Infinite if there was none.
  absl::Duration steady_for() const { return loop_.Monotonic() - steady_since_; }
  bool has_just_answered() const { return loop_.Monotonic() - answered_at_ < absl::Seconds(1); }

 private:
  void Probe();
  void OnAnswer(absl::Duration overdue, const absl::StatusOr<std::string>& answer);

  EventLoop& loop_;
  const std::string node_id_;
  const Options options_;
  const OnVerdict on_verdict_;
  const std::shared_ptr<PeerTransport::Channel> channel_;
  // When the first of the probes that have not been answered was sent.
  std::optional<absl::Duration> silent_since_;
  absl::Duration steady_since_ = -absl::InfiniteDuration();
  absl::Duration answered_at_ = -absl::InfiniteDuration();
  int refusals_ = 0;
  Handle call_;
  Timer next_probe_;
};

}  // namespace gcs::ray
