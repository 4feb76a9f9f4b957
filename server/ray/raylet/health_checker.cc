#include "server/ray/raylet/health_checker.h"

#include "grpc/health/v1/health.pb.h"
#include "server/entities/nodes/nodes.h"
#include "server/ray/convert/records.h"
#include "server/schema/nodes.h"

namespace gcs::ray {

using grpc::health::v1::HealthCheckResponse;

// A probe that fails this long after its time-out was held up by this server, and does not count.
constexpr absl::Duration kLateness = absl::Seconds(1);

HealthChecker::HealthChecker(const Shared& shared) : shared_(shared) {
  Follow(shared.world, control::kNodes, [this](const state::Change& change) {
    const std::string node_id(change.key());
    if (!control::IsLive(change.after)) {
      targets_.erase(node_id);
    } else if (std::optional<Timer>& timer = targets_[node_id].timer; !timer) {
      timer.emplace(shared_.world.loop, [this, node_id] { Probe(node_id); });
      timer->FireWithin(shared_.settings.config.probe_delay);
    }
  });
}

void HealthChecker::Hear(const std::string& node_id) {
  if (const auto found = targets_.find(node_id); found != targets_.end()) {
    found->second.was_heard = true;
  }
}

void HealthChecker::Probe(const std::string& node_id) {
  if (std::exchange(targets_.at(node_id).was_heard, false)) return OnResult(node_id, true);
  grpc::health::v1::HealthCheckRequest request;
  // So that another raylet on the same port does not answer for it.
  request.set_service(Hex(node_id));
  const absl::Duration timeout = shared_.settings.config.probe_timeout;
  const absl::Duration overdue = shared_.world.loop.Monotonic() + timeout + kLateness;
  shared_.peers.Call<HealthCheckResponse>(
      Raylet(node_id), request, {.timeout = timeout, .insist = false},
      [this, node_id, overdue](const absl::StatusOr<HealthCheckResponse>& reply) {
        const bool has_stalled = shared_.world.loop.Monotonic() > overdue;
        if (!reply.ok() && has_stalled && targets_.contains(node_id)) return Probe(node_id);
        OnResult(node_id, reply.ok() && reply->status() == HealthCheckResponse::SERVING);
      });
}

void HealthChecker::OnResult(const std::string& node_id, bool is_well) {
  const RayConfig& config = shared_.settings.config;
  const auto found = targets_.find(node_id);
  if (found == targets_.end()) return;
  Target& target = found->second;
  target.failures = is_well ? 0 : target.failures + 1;
  if (is_well || target.failures < config.probe_failures) {
    return target.timer->FireWithin(std::max(config.probe_period, absl::Milliseconds(1)));
  }
  control::Context context(shared_.world);
  v1::Node node;
  if (!control::RequireLiveNode(context, node_id, 0, node).ok()) return;
  control::EndLostNode(context, node, "health check failed due to missing too many heartbeats");
  context.Commit();
}

}  // namespace gcs::ray
