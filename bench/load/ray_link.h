#pragma once

#include <functional>

#include "bench/load/network.h"
#include "ray/pubsub.pb.h"

// What the workloads on Ray's protocol share. They speak as Ray 2.57 and later do.
namespace gcs::bench {

namespace wire = ::ray::rpc;

// proto/ray leaves out the fields that the server only passes on.
inline google::protobuf::UnknownFieldSet& OtherFields(google::protobuf::Message& message) {
  return *message.GetReflection()->MutableUnknownFields(&message);
}

// For nodes, workers and subscribers.
std::string RayId(uint64_t number);

// Returns once the server answers. As in Ray's clients, each call then names the cluster.
absl::StatusOr<Link*> ConnectToRay(const Arguments& arguments);
// The same, on the network's loop.
void JoinRayCluster(Link& link, const Arguments& arguments, StatusCallback done);

// Subscribes to whole channels, and then polls until the program ends. Without `on_message`, it
// parses only the last message of each reply.
class RaySubscriber {
 public:
  using OnMessage = std::function<void(const wire::PubMessage&)>;

  RaySubscriber(Link& link, const std::string& service, uint64_t number, OnMessage on_message);

  void Start(std::initializer_list<int> channels, StatusCallback done);
  void Observe(OnMessage on_message) { on_message_ = std::move(on_message); }
  // Adds one key of a channel.
  void Follow(int channel, const std::string& key);

 private:
  void Poll();
  void Take(const std::string& encoded);

  Link& link_;
  const std::string service_path_;
  OnMessage on_message_;
  bool is_polling_ = false;
  wire::GcsSubscriberPollRequest poll_;
};

}  // namespace gcs::bench
