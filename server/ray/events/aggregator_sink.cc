#include "server/ray/events/aggregator_sink.h"

#include "base/log.h"
#include "net/grpc_bytes.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {
namespace {

using wire::events::AddEventsRequest;
using wire::events::RayEvent;

constexpr size_t kEventIdBytes = 28;
constexpr size_t kMaxWaitingBytes = 64 * kMiB;
constexpr size_t kBatchBytes = kMiB;
constexpr absl::Duration kTimeout = absl::Seconds(10);
constexpr absl::Duration kRetry = absl::Milliseconds(500);
// Ray kills its server a second after it has asked it to stop.
constexpr absl::Duration kClosingTime = absl::Milliseconds(500);

}  // namespace

AggregatorSink::AggregatorSink(const Shared& shared, PeerTransport& transport)
    : shared_(shared),
      transport_(transport),
      send_(shared.loop, [this] { Send(); }),
      give_up_(shared.loop, [this] { EndClosing(); }) {}

void AggregatorSink::Add(RayEvent event) {
  if (is_closed_) return;
  event.set_event_id(shared_.random.Bytes(kEventIdBytes));
  event.set_source_type(RayEvent::GCS);
  event.set_severity(RayEvent::INFO);
  event.set_session_name(shared_.settings.session_name);
  event.set_node_id(head_id_);
  wire::events::RayEventsData one;
  *one.add_events() = std::move(event);
  waiting_bytes_ += waiting_.emplace_back(one.SerializeAsString()).size();

  const RayConfig& config = shared_.settings.config;
  for (; waiting_.size() > config.queued_events || waiting_bytes_ > kMaxWaitingBytes; ++dropped_) {
    if (!std::exchange(is_dropping_, true))
      Log(Severity::kWarning, "export events are dropped, since the head's agent is behind");
    waiting_bytes_ -= waiting_.front().size();
    waiting_.pop_front();
  }
  // A burst does not wait for the period, in which it might overflow.
  if (waiting_bytes_ >= kBatchBytes && batch_.empty()) send_.FireWithin(absl::ZeroDuration());
  if (batch_.empty()) send_.FireWithin(config.events_period);
}

void AggregatorSink::SetHead(const std::string& node_id, const HostPort& agent) {
  if (is_closed_) return;
  head_id_ = node_id;
  call_.reset();
  channel_ = transport_.Connect(agent, shared_.settings.config);
  send_.FireWithin(absl::ZeroDuration());
}

void AggregatorSink::Send() {
  if (!channel_ || call_) return;
  const bool is_retry = !batch_.empty();
  if (!is_retry) batch_events_ = 0;
  for (; !is_retry && !waiting_.empty() && batch_.size() < kBatchBytes; waiting_.pop_front()) {
    batch_ += waiting_.front();
    ++batch_events_;
    waiting_bytes_ -= waiting_.front().size();
  }
  if (batch_.empty()) return;
  AddEventsRequest request;
  AddEventsRequest::GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(
      AddEventsRequest::kEventsDataFieldNumber, batch_);
  call_ = channel_->Call(
      MethodTaking<AddEventsRequest>(), ToBuffer(request), kTimeout,
      [this](const absl::StatusOr<std::string>& answer) { OnAnswer(answer.status()); });
}

void AggregatorSink::OnAnswer(const absl::Status& status) {
  call_.reset();
  // An agent listens before it has its aggregator. Other errors would come again, and hold up all
  // later events.
  const bool may_pass = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
                        absl::IsCancelled(status) || absl::IsUnimplemented(status);
  if (!status.ok() && !may_pass) {
    Log(Severity::kWarning, "the head's agent refuses export events: ", status.message());
    dropped_ += batch_events_;
  }
  if (!may_pass) batch_.clear();
  if (waiting_.empty()) is_dropping_ = false;
  if (is_closed_ && (!status.ok() || waiting_.empty())) return EndClosing();
  if (!status.ok() || !waiting_.empty())
    send_.FireWithin(status.ok() ? absl::ZeroDuration() : kRetry);
}

void AggregatorSink::Close(Work done) {
  is_closed_ = true;
  on_closed_ = std::move(done);
  Send();
  call_ ? give_up_.FireWithin(kClosingTime) : EndClosing();
}

void AggregatorSink::EndClosing() {
  if (!batch_.empty() || !waiting_.empty())
    Log(Severity::kWarning, "the last export events did not reach the head's agent");
  call_.reset();
  channel_.reset();
  give_up_.Stop();
  std::exchange(on_closed_, nullptr)();
}

}  // namespace gcs::ray
