#pragma once

#include <deque>

#include "ray/events.pb.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Sends events to the aggregator in the head's agent, in order and one batch at a time. While there
// is no head or it does not answer, they wait, and past a limit the oldest are dropped. A batch
// whose answer is lost is sent again. It belongs to the loop.
class AggregatorSink {
 public:
  // It calls past Peers, so that it can go on once the server has resigned.
  AggregatorSink(const Shared& shared, PeerTransport& transport);

  // Fills in what all events have.
  void Add(wire::events::RayEvent event);
  void SetHead(const std::string& node_id, const HostPort& agent);
  // Sends what is left, for half a second at most, and then makes no more calls.
  void Close(Work done);

  uint64_t dropped() const { return dropped_; }

 private:
  void Send();
  void OnAnswer(const absl::Status& status);
  void EndClosing();

  const Shared shared_;
  PeerTransport& transport_;
  std::string head_id_;
  std::shared_ptr<PeerTransport::Channel> channel_;

  // Each is an encoded RayEventsData of one event, so that joining them makes a batch.
  std::deque<std::string> waiting_;
  size_t waiting_bytes_ = 0;
  std::string batch_;
  uint64_t batch_events_ = 0;
  std::optional<Handle> call_;
  uint64_t dropped_ = 0;
  bool is_dropping_ = false;

  Timer send_;
  bool is_closed_ = false;
  Work on_closed_;
  Timer give_up_;
};

}  // namespace gcs::ray
