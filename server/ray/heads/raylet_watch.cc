#include "server/ray/heads/raylet_watch.h"

#include "absl/strings/match.h"
#include "grpc/health/v1/health.pb.h"
#include "net/grpc_bytes.h"
#include "proto/methods.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

constexpr absl::Duration kPeriod = absl::Milliseconds(250);
constexpr absl::Duration kRetry = absl::Milliseconds(100);
constexpr int kRefusalsBelieved = 3;
// A probe that fails this long after its time-out was held up by this server.
constexpr absl::Duration kLateness = absl::Milliseconds(500);

// Whether the machine has answered that the raylet is not there. gRPC has no code for the second.
bool IsRefusal(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::StrContains(status.message(), "Connection refused");
}

}  // namespace

RayletWatch::RayletWatch(EventLoop& loop, PeerTransport& transport, const v1::Node& node,
                         Options options, OnVerdict on_verdict)
    : loop_(loop),
      node_id_(node.id()),
      options_(std::move(options)),
      on_verdict_(std::move(on_verdict)),
      channel_(transport.Connect({node.host(), static_cast<int>(node.port())}, RayConfig())),
      next_probe_(loop, [this] { Probe(); }) {
  next_probe_.FireSoon();
}

void RayletWatch::Probe() {
  const absl::Duration now = loop_.Monotonic();
  if (!silent_since_) silent_since_ = now;
  const absl::Duration timeout =
      std::max(*silent_since_ + options_.patience - now, options_.patience / 4);
  HealthCheckRequest request;
  // So that another raylet on the same port does not answer for it.
  request.set_service(Hex(node_id_));
  call_ = channel_->Call(MethodTaking<HealthCheckRequest>(), ToBuffer(request), timeout,
                         std::bind_front(&RayletWatch::OnAnswer, this, now + timeout + kLateness));
}

void RayletWatch::OnAnswer(absl::Duration overdue, const absl::StatusOr<std::string>& answer) {
  const absl::Duration now = loop_.Monotonic();
  const bool is_well =
      answer.ok() && Unpack<HealthCheckResponse>(*answer).status() == HealthCheckResponse::SERVING;
  next_probe_.FireWithin(is_well ? kPeriod : kRetry);
  if (now - *silent_since_ >= absl::Seconds(1)) steady_since_ = now;
  if (is_well) {
    answered_at_ = now;
  } else {
    if (now > overdue || !options_.is_in_touch()) return silent_since_.reset();
    refusals_ = IsRefusal(answer.status()) ? refusals_ + 1 : 0;
    if (refusals_ < kRefusalsBelieved && now - *silent_since_ < options_.patience) return;
  }
  silent_since_.reset();
  refusals_ = 0;
  const OnVerdict tell = on_verdict_;
  tell(is_well);
}

}  // namespace gcs::ray
