#pragma once

#include <functional>

#include "bench/load/network.h"
#include "ray/pubsub.pb.h"

// What the workloads on Ray's protocol share. They speak as Ray 2.57 and later do.
namespace gcs::bench {

namespace wire = ::ray::rpc;

// For nodes, workers and subscribers.
std::string RayId(uint64_t number);

// Returns once the server answers. As in Ray's clients, each call then names the cluster.
absl::StatusOr<Link*> ConnectToRay(const Arguments& arguments);
// The same, on the network's loop.
void JoinRayCluster(Link& link, StatusCallback done);

// Subscribes to whole channels, and then polls until the program ends.
class RaySubscriber {
 public:
  using OnMessage = std::function<void(const wire::PubMessage&)>;

  RaySubscriber(Link& link, const std::string& service, uint64_t number, OnMessage on_message);

  void Start(std::initializer_list<int> channels, StatusCallback done);

 private:
  void Poll();

  Link& link_;
  const std::string service_path_;
  const OnMessage on_message_;
  wire::GcsSubscriberPollRequest poll_;
};

}  // namespace gcs::bench
