#include "server/ray/raylet/syncer.h"

#include "net/grpc_bytes.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

namespace sync = wire::syncer;

// A batch takes no further message once it has this size.
constexpr size_t kBatchBytes = kMiB;
// A write costs far more than a message. So after writing to all the streams, news collects for a
// time that grows with their number: for 1,000, as long as a raylet collects its own.
constexpr absl::Duration kPausePerStream = absl::Microseconds(100);

wire::NodeSnapshot ToSnapshot(const sync::ResourceViewSyncMessage& view) {
  wire::NodeSnapshot snapshot;
  if (view.is_draining()) {
    snapshot.set_state(wire::NodeSnapshot::DRAINING);
  } else if (view.idle_duration_ms() > 0) {
    snapshot.set_state(wire::NodeSnapshot::IDLE);
    snapshot.set_idle_duration_ms(view.idle_duration_ms());
  } else {
    snapshot.set_state(wire::NodeSnapshot::ACTIVE);
    *snapshot.mutable_node_activity() = view.node_activity();
  }
  return snapshot;
}

}  // namespace

// One raylet's stream. It has no queue, so a slow one just skips what has been replaced.
class Syncer::Stream final : public rpc::ServerCall::Handler {
 public:
  Stream(Syncer& syncer, rpc::ServerCall& call, std::string node_id)
      : syncer_(syncer), call_(call), node_id_(std::move(node_id)) {
    if (Stream* old = std::exchange(syncer.streams_[node_id_], this)) {
      old->call_.Finish(Unavailable("the node has opened another stream"));
      syncer.Forget(node_id_);
    }

    call.WriteMetadata({{"node_id", Hex(std::string(kNodeId.size, '\0'))}});
    call.Read();
  }

  ~Stream() override {
    const auto current = syncer_.streams_.find(node_id_);
    if (current == syncer_.streams_.end() || current->second != this) return;
    syncer_.streams_.erase(current);
    syncer_.Forget(node_id_);
  }

  void OnMessage(grpc::ByteBuffer& bytes) override {
    sync::RaySyncMessageBatch batch;
    const absl::Status parsed = syncer_.is_batched_
                                    ? rpc::ParseRequest(bytes, batch, {SIZE_MAX})
                                    : rpc::ParseRequest(bytes, *batch.add_messages());
    if (!parsed.ok()) return call_.Finish(parsed);
    for (auto& message : *batch.mutable_messages()) syncer_.Accept(*this, std::move(message));
    syncer_.health_.Hear(node_id_);
    call_.Read();
  }
  void OnEndOfMessages() override { call_.Finish(absl::OkStatus()); }
  void OnWritten() override {
    writing_ = false;
    if (sent_through_ >= syncer_.last_number_) return;
    // Without batches, a pause would collect nothing.
    syncer_.is_batched_ ? syncer_.FlushSoon() : Flush();
  }

  uint64_t number() const { return number_; }

  void Flush() {
    if (writing_) return;
    const size_t enough = syncer_.is_batched_ ? kBatchBytes : 1;
    std::string batch;
    for (auto at = syncer_.news_.upper_bound(sent_through_);
         at != syncer_.news_.end() && batch.size() < enough; ++at) {
      const Raylet::SyncMessage& latest = *at->second;
      if (latest.source != number_ && latest.node_id != node_id_) batch += latest.encoded;
      sent_through_ = latest.number;
    }
    if (batch.empty()) return;
    writing_ = true;
    call_.Write(ToBuffer(std::move(batch)));
  }

 private:
  Syncer& syncer_;
  rpc::ServerCall& call_;
  const std::string node_id_;
  bool writing_ = true;  // The metadata comes first.
  const uint64_t number_ = ++syncer_.last_number_;
  uint64_t sent_through_ = 0;
};

Syncer::Syncer(const Shared& shared, HealthChecker& health, Drains& drains)
    : shared_(shared),
      is_batched_(shared.settings.release.Has(RayTrait::kBatchedSync)),
      health_(health),
      drains_(drains),
      flush_(shared.loop, [this] { Flush(); }) {}

std::unique_ptr<rpc::ServerCall::Handler> Syncer::Serve(rpc::ServerCall& call) {
  const auto bytes = FromPrintable(absl::StrCat("0x", call.Metadata("node_id")));
  const auto node_id = bytes.ok() ? RequireId(kNodeId, *bytes) : bytes;
  if (node_id.ok()) return std::make_unique<Stream>(*this, call, *node_id);
  call.Finish(Within("the metadata node_id", node_id.status()));
  return nullptr;
}

// A raylet that reconnects also sends what it has cached of other nodes, dead ones included.
void Syncer::Accept(const Stream& source, sync::RaySyncMessage message) {
  const std::string node_id = message.node_id();
  Raylet* raylet = FindRaylet(shared_.raylets, node_id);
  if (raylet == nullptr) return;
  const bool is_view = message.message_type() == sync::RESOURCE_VIEW;
  sync::ResourceViewSyncMessage view;
  if (is_view ? !control::ParseRequest(message.sync_message(), {}, view).ok()
              : message.message_type() != sync::COMMANDS) {
    return;
  }
  Raylet::SyncMessage& latest = raylet->sync_messages[message.message_type()];
  if (message.version() <= latest.version) return;
  latest.version = message.version();
  sync::RaySyncMessageBatch batch;
  *batch.add_messages() = std::move(message);
  latest.encoded = is_batched_ ? batch.SerializeAsString() : batch.messages(0).SerializeAsString();
  latest.node_id = node_id;
  latest.source = source.number();
  news_.erase(std::exchange(latest.number, ++last_number_));
  news_[latest.number] = &latest;
  FlushSoon();
  if (is_view) Apply(node_id, *raylet, std::move(view));
}

void Syncer::Apply(const std::string& node_id, Raylet& raylet, sync::ResourceViewSyncMessage view) {
  raylet.snapshot = ToSnapshot(view);
  if (view.is_draining()) drains_.OnDraining(node_id, view.draining_deadline_timestamp_ms());
  v1::NodeResources report;
  report.set_node_id(node_id);
  *report.mutable_total() = std::move(*view.mutable_resources_total());
  *report.mutable_available() = std::move(*view.mutable_resources_available());
  report.set_report_time_ms(absl::ToUnixMillis(shared_.loop.Now()));
  shared_.runner.Apply(
      [&](control::Context& context) { context.soft.Put(control::kResources, node_id, report); });
}

void Syncer::Forget(const std::string& node_id) {
  Raylet* raylet = FindRaylet(shared_.raylets, node_id);
  if (raylet == nullptr) return;
  for (Raylet::SyncMessage& message : raylet->sync_messages)
    news_.erase(std::exchange(message, {}).number);
}

void Syncer::FlushSoon() { flush_.FireWithin(next_flush_ - shared_.loop.Monotonic()); }

void Syncer::Flush() {
  for (const auto& [node_id, stream] : streams_) stream->Flush();
  next_flush_ = shared_.loop.Monotonic() + streams_.size() * kPausePerStream;
}

}  // namespace gcs::ray
