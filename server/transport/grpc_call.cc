#include "server/transport/grpc_call.h"

#include <grpc/byte_buffer_reader.h>
#include <grpc/support/alloc.h>

#include <array>

#include "absl/container/inlined_vector.h"
#include "base/check.h"

namespace gcs::rpc {
namespace {

constexpr absl::string_view kProbes[] = {"/grpc.health.v1.Health/Check",
                                         "/gcs.v1.NodeInfoService/Heartbeat",
                                         "/ray.rpc.NodeInfoGcsService/CheckAlive"};

struct DestroyBuffer {
  void operator()(grpc_byte_buffer* buffer) const { grpc_byte_buffer_destroy(buffer); }
};
using CoreBuffer = std::unique_ptr<grpc_byte_buffer, DestroyBuffer>;

absl::string_view ToView(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

// These two share the bytes.
grpc::ByteBuffer FromCore(const CoreBuffer& buffer) {
  absl::InlinedVector<grpc::Slice, 4> slices;
  grpc_byte_buffer_reader reader;
  GCS_CHECK(grpc_byte_buffer_reader_init(&reader, buffer.get()) != 0);
  for (grpc_slice* slice = nullptr; grpc_byte_buffer_reader_peek(&reader, &slice) != 0;) {
    slices.emplace_back(*slice, grpc::Slice::ADD_REF);
  }
  grpc_byte_buffer_reader_destroy(&reader);
  return {slices.data(), slices.size()};
}

CoreBuffer ToCore(const grpc::ByteBuffer& message, grpc_compression_algorithm compression) {
  std::vector<grpc::Slice> slices;
  GCS_CHECK(message.Dump(&slices).ok());
  CoreBuffer buffer(grpc_raw_compressed_byte_buffer_create(nullptr, 0, compression));
  for (const grpc::Slice& slice : slices) {
    grpc_slice_buffer_add(&buffer->data.raw.slice_buffer, slice.c_slice());
  }
  return buffer;
}

}  // namespace

// Operations that start and complete together.
class GrpcCall::Batch {
 public:
  auto& Add(grpc_op_type type) {
    operations_[size_].op = type;
    return operations_[size_++].data;
  }

  void AddMessage(const grpc::ByteBuffer& message,
                  grpc_compression_algorithm compression = GRPC_COMPRESS_NONE) {
    message_ = ToCore(message, compression);
    Add(GRPC_OP_SEND_MESSAGE).send_message.send_message = message_.get();
  }

  void CountIn(const std::shared_ptr<WriteMeter>& meter) { ++(meter_ = meter)->queued; }

  // Starts them on this thread. Use it for what costs little.
  template <typename Done>
  void StartHere(GrpcCall& call, Done done) {
    Launch(call.call_, Expect(call, done));
  }

  template <typename Done>
  void Start(GrpcCall& call, Done done) {
    if (call.is_probe_ || call.threads_.size() == 0) return StartHere(call, done);
    void* tag = Expect(call, done);
    Work launch = [batch = std::move(*this), core = call.call_, tag] { batch.Launch(core, tag); };
    call.is_bulky_ ? call.threads_.Run(call.thread_, std::move(launch))
                   : call.threads_.RunAnywhere(call.thread_, std::move(launch));
  }

 private:
  template <typename Done>
  void* Expect(GrpcCall& call, Done done) {
    return call.loop_.ExpectFromCore([self = call.shared_from_this(), message = std::move(message_),
                                      done](bool ok) { done(ok); },
                                     call.is_probe_);
  }

  void Launch(grpc_call* call, void* tag) const {
    const absl::Duration start = meter_ ? MonotonicNow() : absl::Duration();
    GCS_CHECK(grpc_call_start_batch(call, operations_.data(), size_, tag, nullptr) == GRPC_CALL_OK);
    if (!meter_) return;
    meter_->nanoseconds += absl::ToInt64Nanoseconds(MonotonicNow() - start);
    --meter_->queued;
  }

  std::array<grpc_op, 4> operations_{};
  size_t size_ = 0;
  CoreBuffer message_;
  std::shared_ptr<WriteMeter> meter_;
};

GrpcCall::GrpcCall(IoThreads& threads) : threads_(threads) {
  grpc_call_details_init(&details_);
  grpc_metadata_array_init(&metadata_);
}

GrpcCall::~GrpcCall() {
  handler_.reset();
  grpc_call_details_destroy(&details_);
  grpc_metadata_array_destroy(&metadata_);
  if (call_ != nullptr) threads_.RunAnywhere(thread_, [call = call_] { grpc_call_unref(call); });
}

void GrpcCall::Request(grpc_server* server, GrpcLoop& loop, GrpcLoop::Done done) {
  void* tag = loop.ExpectFromCore(
      [this, done = std::move(done)](bool ok) mutable {
        is_probe_ = ok && std::ranges::count(kProbes, path()) > 0;
        done(ok);
      },
      /*is_urgent=*/true);
  GCS_CHECK(grpc_server_request_call(server, &call_, &details_, &metadata_, loop_.queue().cq(),
                                     loop.queue().cq(), tag) == GRPC_CALL_OK);
}

void GrpcCall::Route(const Router& router) {
  thread_ = threads_.NextNumber();
  handler_ = router(*this);
  if (!reading_) WatchForCloseSoon();
}

void GrpcCall::TurnAway(const char* reason) {
  grpc_call_cancel_with_status(call_, GRPC_STATUS_UNAVAILABLE, reason, nullptr);
  grpc_call_unref(std::exchange(call_, nullptr));
}

absl::string_view GrpcCall::authority() const { return ToView(details_.host); }

absl::string_view GrpcCall::path() const { return ToView(details_.method); }

std::string GrpcCall::peer() const {
  return std::unique_ptr<char, decltype(&gpr_free)>(grpc_call_get_peer(call_), gpr_free).get();
}

absl::string_view GrpcCall::Metadata(absl::string_view key) const {
  if (!head_tag_.empty() && key == kHeadKey) return head_tag_;
  for (size_t i = 0; i < metadata_.count; ++i) {
    if (ToView(metadata_.metadata[i].key) == key) return ToView(metadata_.metadata[i].value);
  }
  return {};
}

GrpcCall::MetadataList GrpcCall::metadata() const {
  MetadataList list;
  if (!head_tag_.empty())
    list.emplace(kHeadKey, grpc::string_ref(head_tag_.data(), head_tag_.size()));
  for (size_t i = 0; i < metadata_.count; ++i) {
    list.emplace(grpc::StringRefFromSlice(&metadata_.metadata[i].key),
                 grpc::StringRefFromSlice(&metadata_.metadata[i].value));
  }
  return list;
}

absl::Duration GrpcCall::TimeLeft() const {
  const gpr_timespec deadline = details_.deadline;
  if (gpr_time_cmp(deadline, gpr_inf_future(deadline.clock_type)) == 0)
    return absl::InfiniteDuration();
  const gpr_timespec left = gpr_time_sub(deadline, gpr_now(deadline.clock_type));
  return absl::Seconds(left.tv_sec) + absl::Nanoseconds(left.tv_nsec);
}

void GrpcCall::HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread) {
  if (finished_) return;
  unread_ = std::move(unread);
  handler_ = router(*this);
}

void GrpcCall::Read() {
  if (finished_) return;
  if (unread_) {
    loop_.Post([self = shared_from_this(), unread = std::exchange(unread_, {})]() mutable {
      if (!self->finished_) self->handler_->OnMessage(*unread);
    });
    return;
  }
  reading_ = true;
  Batch batch;
  batch.Add(GRPC_OP_RECV_MESSAGE).recv_message.recv_message = &incoming_;
  const auto done = [this](bool /*ok*/) { OnRead(); };
  // A call's first message has usually come with it. Asking for a later one sends a packet.
  has_sent_metadata_ ? batch.Start(*this, done) : batch.StartHere(*this, done);
}

void GrpcCall::ReadAfterAnswering() {
  reading_ = !unread_;
  loop_.BeforePolling([self = shared_from_this()] { self->Read(); });
}

void GrpcCall::OnRead() {
  reading_ = false;
  const CoreBuffer incoming(std::exchange(incoming_, nullptr));
  if (finished_) return;
  if (incoming) {
    grpc::ByteBuffer message = FromCore(incoming);
    handler_->OnMessage(message);
  } else {
    handler_->OnEndOfMessages();
  }
  WatchForCloseSoon();
}

void GrpcCall::WatchForCloseSoon() {
  if (watches_for_close_) return;
  loop_.BeforePolling([self = shared_from_this()] {
    if (self->reading_ || std::exchange(self->watches_for_close_, true)) return;
    Batch batch;
    batch.Add(GRPC_OP_RECV_CLOSE_ON_SERVER).recv_close_on_server.cancelled = &self->was_cancelled_;
    batch.StartHere(*self, [call = self.get()](bool /*ok*/) { call->OnClosed(); });
  });
}

void GrpcCall::OnClosed() {
  finished_ = true;
  status_.reset();
  handler_.reset();
}

void GrpcCall::Write(const grpc::ByteBuffer& message) {
  if (finished_) return;
  Batch batch;
  batch.AddMessage(message);
  SendAsWrite(batch);
}

void GrpcCall::WriteInBulk(const grpc::ByteBuffer& message, bool is_deflated,
                           const std::shared_ptr<WriteMeter>& meter) {
  if (finished_) return;
  is_bulky_ = true;
  Batch batch;
  batch.AddMessage(message, is_deflated ? GRPC_COMPRESS_DEFLATE : GRPC_COMPRESS_NONE);
  batch.CountIn(meter);
  SendAsWrite(batch);
}

void GrpcCall::WriteMetadata(const MetadataList& metadata) {
  if (finished_) return;
  for (const auto& [key, value] : metadata) {
    sent_metadata_.push_back(
        {Keep({key.data(), key.size()}), Keep({value.data(), value.size()}), {}});
  }
  Batch batch;
  SendAsWrite(batch);
}

grpc_slice GrpcCall::Keep(absl::string_view text) {
  const grpc_slice slice = grpc_slice_from_copied_buffer(text.data(), text.size());
  sent_texts_.emplace_back(slice, grpc::Slice::STEAL_REF);
  return slice;
}

void GrpcCall::AddMetadataIfFirst(Batch& batch) {
  if (std::exchange(has_sent_metadata_, true)) return;
  auto& initial = batch.Add(GRPC_OP_SEND_INITIAL_METADATA).send_initial_metadata;
  initial.count = sent_metadata_.size();
  initial.metadata = sent_metadata_.data();
}

void GrpcCall::SendAsWrite(Batch& batch) {
  writing_ = true;
  AddMetadataIfFirst(batch);
  batch.Start(*this, [this](bool ok) {
    writing_ = false;
    if (status_) {
      Batch last;
      SendStatus(last);
    } else if (ok && !finished_) {
      handler_->OnWritten();
    }
  });
}

void GrpcCall::WriteAndFinish(const grpc::ByteBuffer& message) {
  if (std::exchange(finished_, true)) return;
  status_ = absl::OkStatus();
  Batch batch;
  batch.AddMessage(message);
  SendStatus(batch);
}

void GrpcCall::FinishWithDetails(const absl::Status& status, const std::string& details) {
  if (std::exchange(finished_, true)) return;
  status_ = status;
  if (!details.empty()) status_details_ = {Keep("grpc-status-details-bin"), Keep(details), {}};
  Batch batch;
  if (!writing_) SendStatus(batch);
}

void GrpcCall::SendStatus(Batch& batch) {
  const absl::Status status = *std::exchange(status_, std::nullopt);
  AddMetadataIfFirst(batch);
  auto& last = batch.Add(GRPC_OP_SEND_STATUS_FROM_SERVER).send_status_from_server;
  last.status = static_cast<grpc_status_code>(status.code());
  if (!status.ok()) last.status_details = &(status_message_ = Keep(status.message()));
  last.trailing_metadata_count = status_details_ ? 1 : 0;
  last.trailing_metadata = status_details_ ? &*status_details_ : nullptr;
  const bool closes = !std::exchange(watches_for_close_, true);
  if (closes) {
    batch.Add(GRPC_OP_RECV_CLOSE_ON_SERVER).recv_close_on_server.cancelled = &was_cancelled_;
  }
  batch.Start(*this, [this, closes](bool /*ok*/) {
    if (closes) OnClosed();
  });
}

}  // namespace gcs::rpc
