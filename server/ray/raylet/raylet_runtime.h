#pragma once

#include <map>
#include <set>
#include <string>

#include "base/async/later.h"
#include "ray/raylet.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"
#include "server/scheduler/runtime.h"

namespace gcs::ray {

// The Runtime of Ray's nodes: it turns the scheduler's commands into calls to raylets and workers,
// and their answers back. It decides nothing about an actor or a group. It belongs to the loop.
class RayletRuntime final : public control::Runtime {
 public:
  explicit RayletRuntime(const Shared& shared) : shared_(shared), later_(shared.loop) {}

  bool PlacesActors() const override { return true; }
  bool Reaches(const std::string& /*node_id*/) const override { return true; }
  void Send(const std::string& node_id, v1::NodeCommand command, Done done) override;

  // What the constructor of the actor's present incarnation left for its creator to know. Null if
  // there is nothing.
  const wire::PushTaskReply* ConstructionOf(const std::string& actor_id) const;
  // Forgets that once the actor has lost its worker.
  void OnActor(const state::Change& actor);

 private:
  using Reply = std::function<void(absl::StatusOr<v1::NodeCommandResult>)>;

  void Lease(const v1::Address& raylet, const v1::LeaseWorker& lease, const Reply& reply);
  void CancelLease(const v1::Address& raylet, const std::string& lease_id,
                   const std::function<void()>& then);
  void Start(const v1::Actor& actor, const Reply& reply);
  void Stop(const v1::Address& raylet, const v1::StopWorker& stop, const Reply& reply);
  void StopDirectly(const v1::Address& raylet, const wire::KillLocalActorRequest& order,
                    const Reply& reply);
  void Prepare(const v1::Address& raylet, const v1::GroupBundles& bundles, const Reply& reply);
  void Commit(const v1::Address& raylet, const v1::GroupBundles& bundles, const Reply& reply);
  void Release(const v1::Address& raylet, const v1::GroupBundles& bundles, const Reply& reply);
  void Reconcile(const v1::Address& raylet, const v1::Reconcile& known, const Reply& reply);
  void ReleaseUnused(const v1::Address& raylet, const v1::Reconcile& known, const Reply& reply);

  const Shared shared_;
  std::set<std::string> open_leases_;
  Later later_;
  std::map<std::string, wire::PushTaskReply, std::less<>> constructions_;
};

}  // namespace gcs::ray
