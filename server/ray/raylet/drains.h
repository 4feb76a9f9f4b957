#pragma once

#include <set>
#include <string>

#include "gcs/v1/node.pb.h"
#include "ray/autoscaler.pb.h"
#include "server/engine/record_events.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Keeps a node's record and its raylet agreed on whether it is draining, whoever began that: the
// autoscaler, a caller of gcs.v1, or the raylet. A preemption is stored before the raylet hears of
// it, and an idle drain only once the raylet has agreed. It belongs to the loop.
class Drains {
 public:
  explicit Drains(const Shared& shared);

  // Tells the raylet of a drain that a caller of gcs.v1 has stored.
  void OnNodeChanged(const control::NodeEvent& node);
  // The raylet says that it is draining.
  void OnDraining(const std::string& node_id, int64_t deadline_ms);

 private:
  using DrainCall = CallPtr<wire::autoscaler::DrainNodeRequest, wire::autoscaler::DrainNodeReply>;

  void Drain(const DrainCall& call);
  std::function<absl::Status(control::Context&)> RuleToRecord(const std::string& node_id,
                                                              const v1::NodeDrain& drain);
  void AskRaylet(const std::string& node_id, const v1::NodeDrain& drain, const DrainCall& call);

  const Shared shared_;
  // The revisions at which we stored a drain that the raylet does not need to hear of again.
  std::set<Revision> our_writes_;
};

}  // namespace gcs::ray
