#pragma once

#include "ray/raylet.pb.h"
#include "server/ray/convert/wire.h"
#include "tests/simulation/ray_client.h"

namespace gcs::simulation {

// A model of a raylet and its workers, as far as the server can tell. Every lease and every bundle
// takes one CPU.
class Raylet {
 public:
  static constexpr int kCpus = 4;

  // The cluster, which watches what happens to actors.
  class Witness {
   public:
    virtual ~Witness() = default;
    // The number of a raylet that has a CPU free.
    virtual std::optional<int> FindRoom() = 0;
    virtual void OnActorStarted(const std::string& actor_id) = 0;
    virtual void OnActorStoppedByServer(const std::string& actor_id) = 0;
  };

  struct Worker {
    std::string lease_id;
    std::string actor_id{};  // Empty until it is started.
  };
  // The group's id and the bundle's index.
  using BundleId = std::pair<std::string, int>;

  Raylet(Universe& universe, PeerNetwork& network, RayClient& server, Witness& witness, int number);

  // Registers it.
  void Start();
  // With all its workers, and without a word.
  void Kill();
  // Reports it too.
  void EndWorker(int worker);

  int number() const { return number_; }
  bool is_alive() const { return is_alive_; }
  int free_cpus() const { return kCpus - static_cast<int>(workers_.size() + bundles_.size()); }
  const std::map<int, Worker>& workers() const { return workers_; }
  // With whether each is committed.
  const std::map<BundleId, bool>& bundles() const { return bundles_; }
  size_t queued_leases() const { return queued_.size(); }

 private:
  using Answer = PeerNetwork::Answer;

  void OnCall(const std::string& method, const std::string& request, const Answer& answer);
  void Lease(const ray::wire::RequestWorkerLeaseRequest& request, const Answer& answer);
  // Returns false if it has to wait.
  bool AnswerLease(const std::string& lease_id, const Answer& answer);
  void CancelLease(const std::string& lease_id);
  void Push(int worker, const ray::wire::PushTaskRequest& request);
  void StopWorkersIf(absl::FunctionRef<bool(const std::string& worker_id, const Worker&)> goes);
  bool Prepare(const ray::wire::PrepareBundleResourcesRequest& request);
  void Tick();
  void ReportResources();

  Universe& universe_;
  PeerNetwork& network_;
  RayClient& server_;
  Witness& witness_;
  const int number_;
  bool is_alive_ = true;
  int last_worker_;
  std::map<int, Worker> workers_;
  std::multimap<std::string, Answer> queued_;  // By lease id.
  std::map<BundleId, bool> bundles_;
  std::weak_ptr<FakeCall> sync_stream_;
  int64_t view_version_ = 0;
  std::optional<std::pair<int, decltype(bundles_)>> reported_;
};

}  // namespace gcs::simulation
