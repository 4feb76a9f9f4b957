#pragma once

#include <atomic>
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "bench/load/ray_link.h"
#include "ray/raylet.pb.h"
#include "ray/syncer.pb.h"
#include "server/transport/server_call.h"

namespace gcs::bench {

class SimulatedRaylet;

// What the simulated raylets have in common. Only the counts may be read off the network's loop.
struct Cluster {
  const Arguments arguments;
  std::vector<SimulatedRaylet*> raylets{};
  absl::flat_hash_map<std::string, const SimulatedRaylet*> by_id{};

  // Added up over the observers: the nodes that they know, and those of which they have a view.
  std::atomic<uint64_t> nodes_known = 0;
  std::atomic<uint64_t> views_known = 0;
  std::atomic<uint64_t> bundles = 0;
  std::atomic<uint64_t> workers = 0;

  // For a takeover, each raylet's last view in batches. Once it is filled, a raylet that reconnects
  // sends all of it, as real ones send what they have cached.
  std::vector<grpc::ByteBuffer> cached_views{};
  // The raylets that have done so.
  std::atomic<uint64_t> reconnected = 0;

  // How long after a change the observers have had a view that includes it.
  struct Delays {
    void Add(absl::Duration delay);

    uint64_t count = 0;
    absl::Duration sum{};
    absl::Duration longest{};
  } delays{};
};

// Does with the server what a raylet and its workers do: it registers, subscribes, sends its view
// of its resources, reserves bundles and leases workers. Its workers share its connection and its
// port. It belongs to the network's loop, and ends the program on any wrong answer.
//
// One in a hundred is an observer, which checks every message. The others only take them in, so
// that one core can carry thousands.
class SimulatedRaylet {
 public:
  static constexpr double kCpus = 64;
  static constexpr uint64_t kObserverEvery = 100;

  SimulatedRaylet(Cluster& cluster, uint64_t number, int port);

  void Join(const StatusCallback& done);
  // Answers a call to its port.
  void OnCall(rpc::ServerCall& call, grpc::ByteBuffer& request);
  // Counts the changes that it has yet to hear of, with the delays that they have by now.
  void CountMissedChanges();

  const wire::syncer::RaySyncMessage& last_view() const { return last_view_; }

  // For a worker, or a driver, on this node.
  wire::Address AddressOf(uint64_t worker) const;

 private:
  using Quantities = google::protobuf::Map<std::string, double>;
  using BundleId = std::pair<std::string, int>;

  bool is_observer() const { return number_ % kObserverEvery == 0; }
  void Subscribe(const StatusCallback& done);
  void SeeNode(const std::string& node_id);
  void CheckAlive();

  void Describe(Quantities& total, Quantities& available) const;
  void OpenStream();
  // The tag for an operation on the stream. If that has broken, it is opened again in place of
  // `work`.
  void* Then(Work work);
  void SendCachedViews(size_t next);
  void SendView();
  void ReadViews();
  void CheckViews();
  // Counts the delay of the node's first view after this version, if it has made one.
  void CountDelay(const std::string& node_id, int64_t version_seen);

  wire::RequestWorkerLeaseReply Lease(const wire::RequestWorkerLeaseRequest& request);
  void Kill(const wire::KillLocalActorRequest& request);
  bool Prepare(const wire::PrepareBundleResourcesRequest& request);
  void Commit(const wire::CommitBundleResourcesRequest& request);
  void Release(const wire::RemovePlacementGroupBundlesRequest& request);

  Cluster& cluster_;
  const uint64_t number_;
  const std::string id_ = RayId(number_);
  const int port_;
  Link link_;
  RaySubscriber subscriber_;

  double free_cpus_ = kCpus;
  std::map<BundleId, double> prepared_;
  std::map<BundleId, double> committed_;
  std::set<uint64_t> actors_;

  // When each of its views was made, which is also its version.
  std::vector<int64_t> versions_;
  bool is_writing_ = true;
  bool has_news_ = false;
  wire::syncer::RaySyncMessage last_view_;
  // Null while it is broken. An old one is never destroyed.
  grpc::GenericClientAsyncReaderWriter* stream_ = nullptr;
  Timer open_{Network(), [this] { OpenStream(); }};
  grpc::ByteBuffer incoming_;
  Timer view_{Network(), [this] { SendView(); }};
  Timer check_{Network(), [this] { CheckAlive(); }};

  // An observer's.
  absl::flat_hash_set<std::string> nodes_;
  absl::flat_hash_map<std::string, int64_t> versions_seen_;
};

}  // namespace gcs::bench
