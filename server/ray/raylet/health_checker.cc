#include "server/ray/raylet/health_checker.h"

#include "grpc/health/v1/health.pb.h"
#include "server/entities/nodes/nodes.h"

namespace gcs::ray {

using grpc::health::v1::HealthCheckResponse;

// A probe that fails this long after its time-out was held up by this server, and does not count.
constexpr absl::Duration kLateness = absl::Seconds(1);

void HealthChecker::Watch(const std::string& node_id) {
  shared_.raylets.at(node_id)
      .health.next_probe.emplace(shared_.loop, [this, node_id] { Probe(node_id); })
      .FireWithin(shared_.settings.config.probe_delay);
}

void HealthChecker::Hear(const std::string& node_id) {
  if (Raylet* raylet = FindRaylet(shared_.raylets, node_id)) raylet->health.was_heard = true;
}

void HealthChecker::Probe(const std::string& node_id) {
  if (std::exchange(shared_.raylets.at(node_id).health.was_heard, false))
    return OnResult(node_id, true);
  grpc::health::v1::HealthCheckRequest request;
  // So that another raylet on the same port does not answer for it.
  request.set_service(Hex(node_id));
  const absl::Duration timeout = shared_.settings.config.probe_timeout;
  const absl::Duration start = shared_.loop.Monotonic();
  shared_.peers.Call<HealthCheckResponse>(
      AddressOfRaylet(node_id), request, {.timeout = timeout, .insist = false},
      [this, node_id, start, timeout](const absl::StatusOr<HealthCheckResponse>& reply) {
        const absl::Duration taken = shared_.loop.Monotonic() - start;
        probe_microseconds_.Add(absl::ToInt64Microseconds(taken));
        const bool has_stalled = taken > timeout + kLateness;
        if (!reply.ok() && has_stalled && shared_.raylets.contains(node_id)) return Probe(node_id);
        OnResult(node_id, reply.ok() && reply->status() == HealthCheckResponse::SERVING);
      });
}

void HealthChecker::OnResult(const std::string& node_id, bool is_well) {
  const RayConfig& config = shared_.settings.config;
  Raylet* raylet = FindRaylet(shared_.raylets, node_id);
  if (raylet == nullptr) return;
  Raylet::Health& health = raylet->health;
  health.failures = is_well ? 0 : health.failures + 1;
  if (is_well || health.failures < config.probe_failures) {
    return health.next_probe->FireWithin(std::max(config.probe_period, absl::Milliseconds(1)));
  }
  shared_.runner.Apply([&](control::Context& context) {
    v1::Node node;
    if (!control::RequireLiveNode(context, node_id, 0, node).ok()) return;
    control::EndLostNode(context, node, "health check failed due to missing too many heartbeats");
  });
}

}  // namespace gcs::ray
