#include "server/ray/raylet/syncer.h"

#include "net/grpc_bytes.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

namespace sync = wire::syncer;

// The views of 5,000 nodes fit.
constexpr size_t kBatchBytes = 8 * kMiB;

// As a batch that holds just this message, or else bare.
grpc::Slice Encode(const sync::RaySyncMessage& message, bool is_batched) {
  if (!is_batched) return {message.SerializeAsString()};
  sync::RaySyncMessageBatch batch;
  *batch.add_messages() = message;
  return {batch.SerializeAsString()};
}

}  // namespace

// One raylet's stream.
class Syncer::Stream final : public rpc::ServerCall::Handler {
 public:
  Stream(Syncer& syncer, rpc::ServerCall& call, const std::string& node_id)
      : syncer_(syncer), call_(call), node_id_(node_id), receiver_(syncer.relay_, call, node_id) {
    if (Stream* old = std::exchange(syncer.streams_[node_id_], this)) {
      old->call_.Finish(Unavailable("the node has opened another stream"));
      syncer.Forget(node_id_);
    }
    call.WriteMetadata(
        {{"node_id", Hex(std::string(kNodeId.size, '\0'))}, {"grpc-encoding", "deflate"}});
    call.Read();
  }

  ~Stream() override {
    const auto current = syncer_.streams_.find(node_id_);
    if (current == syncer_.streams_.end() || current->second != this) return;
    syncer_.streams_.erase(current);
    syncer_.Forget(node_id_);
  }

  void OnMessage(grpc::ByteBuffer& bytes) override {
    const absl::Status parsed = syncer_.AcceptAll(node_id_, bytes);
    if (!parsed.ok()) return call_.Finish(parsed);
    syncer_.health_.Hear(node_id_);
    call_.Read();
  }
  void OnEndOfMessages() override { call_.Finish(absl::OkStatus()); }
  void OnWritten() override { receiver_.OnWritten(); }

 private:
  Syncer& syncer_;
  rpc::ServerCall& call_;
  const std::string node_id_;
  SyncRelay::Receiver receiver_;
};

// That of a spare head, which is left unread until its node is registered. If it were refused, the
// raylet would try again only after two seconds, and until then nothing could be placed there.
class Syncer::WaitingStream final : public rpc::ServerCall::Handler {
 public:
  WaitingStream(Syncer& syncer, rpc::ServerCall& call, const std::string& node_id)
      : syncer_(syncer), entry_(syncer.waiting_.emplace(node_id, &call)) {}
  ~WaitingStream() override { syncer_.waiting_.erase(entry_); }

  void OnMessage(grpc::ByteBuffer& /*bytes*/) override {}
  void OnEndOfMessages() override {}

 private:
  Syncer& syncer_;
  const decltype(waiting_)::iterator entry_;
};

Syncer::Syncer(const Shared& shared, HealthChecker& health, Drains& drains)
    : shared_(shared),
      is_batched_(shared.settings.release.Has(RayTrait::kBatchedSync)),
      health_(health),
      drains_(drains),
      relay_(shared.loop,
             {is_batched_,
              std::min<size_t>(kBatchBytes, shared.settings.config.max_message_bytes / 2 + 1),
              shared.network_threads}) {}

std::unique_ptr<rpc::ServerCall::Handler> Syncer::Serve(rpc::ServerCall& call) {
  const auto bytes = FromPrintable(absl::StrCat("0x", call.Metadata("node_id")));
  const auto node_id = bytes.ok() ? RequireId(kNodeId, *bytes) : bytes;
  if (!node_id.ok()) {
    call.Finish(Within("the metadata node_id", node_id.status()));
  } else if (!call.Metadata(rpc::kHeadKey).empty() && !shared_.raylets.contains(*node_id)) {
    return std::make_unique<WaitingStream>(*this, call, *node_id);
  } else {
    return std::make_unique<Stream>(*this, call, *node_id);
  }
  return nullptr;
}

void Syncer::OnNewHead(const std::string& node_id) {
  std::vector<rpc::ServerCall*> calls;
  for (auto [at, end] = waiting_.equal_range(node_id); at != end; ++at) calls.push_back(at->second);
  for (rpc::ServerCall* call : calls)
    call->HandOver(std::bind_front(&Syncer::Serve, this), std::nullopt);
}

absl::Status Syncer::AcceptAll(const std::string& teller, grpc::ByteBuffer& bytes) {
  sync::RaySyncMessageBatch batch;
  GCS_RETURN_IF_ERROR(is_batched_ ? rpc::ParseRequest(bytes, batch, {SIZE_MAX})
                                  : rpc::ParseRequest(bytes, *batch.add_messages()));
  for (const sync::RaySyncMessage& message : batch.messages()) Accept(teller, message);
  return absl::OkStatus();
}

// A raylet that reconnects also sends what it has cached of other nodes, dead ones included. So
// after a takeover nearly all messages are known, and are dropped before their views are read.
void Syncer::Accept(const std::string& teller, const sync::RaySyncMessage& message) {
  Raylet* raylet = FindRaylet(shared_.raylets, message.node_id());
  if (raylet == nullptr || !sync::MessageType_IsValid(message.message_type())) return;
  int64_t& version = raylet->sync.versions[message.message_type()];
  if (message.version() <= version) return;
  bool is_urgent = false;
  if (message.message_type() == sync::RESOURCE_VIEW) {
    std::optional<ResourceView> view = ResourceView::Read(message.sync_message());
    if (!view) return;
    is_urgent = std::exchange(raylet->sync.capacity, view->capacity) != view->capacity;
    Apply(message.node_id(), *view);
  }
  version = message.version();
  relay_.Put({{message.node_id(), message.message_type()}, teller, Encode(message, is_batched_)},
             is_urgent);
}

void Syncer::Apply(const std::string& node_id, ResourceView& view) {
  shared_.reports.SetSnapshot(node_id, view.snapshot);
  if (view.drain_deadline_ms) drains_.OnDraining(node_id, *view.drain_deadline_ms);
  v1::NodeResources rest;
  rest.set_node_id(node_id);
  rest.set_report_time_ms(absl::ToUnixMillis(shared_.loop.Now()));
  rest.AppendToString(&view.resources);
  shared_.runner.Apply([&](control::Context& context) {
    context.soft.PutBytes(control::kResources, node_id, view.resources);
  });
}

void Syncer::Forget(const std::string& node_id) {
  Raylet* raylet = FindRaylet(shared_.raylets, node_id);
  if (raylet == nullptr) return;
  raylet->sync = {};
  for (const int type : {sync::RESOURCE_VIEW, sync::COMMANDS}) relay_.Erase({node_id, type});
}

}  // namespace gcs::ray
