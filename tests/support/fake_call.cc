#include "tests/support/fake_call.h"

#include <zlib.h>

#include "base/check.h"

namespace gcs {
namespace {

std::string Inflate(const std::string& deflated) {
  for (std::string plain(16 * deflated.size(), '\0');; plain.resize(4 * plain.size())) {
    uLongf size = plain.size();
    const int result = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                  reinterpret_cast<const Bytef*>(deflated.data()), deflated.size());
    if (result == Z_OK) return plain.substr(0, size);
    GCS_CHECK(result == Z_BUF_ERROR);
  }
}

}  // namespace

FakeCall::FakeCall(EventLoop& loop, rpc::Protocol& protocol, std::string path, Options options)
    : loop_(loop),
      path_(std::move(path)),
      options_(std::move(options)),
      deadline_(loop.Monotonic() + options_.timeout) {
  handler_ = protocol.Serve(*this);
}

void FakeCall::Send(std::string message) {
  unread_.push_back(std::move(message));
  DeliverSoon();
}

absl::string_view FakeCall::Metadata(absl::string_view key) const {
  const auto found = options_.metadata.find(std::string(key));
  return found == options_.metadata.end() ? absl::string_view() : found->second;
}

void FakeCall::HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread) {
  if (unread) unread_.push_front(Flatten(*unread));
  handler_ = router(*this);
}

void FakeCall::Read() {
  is_reading_ = true;
  DeliverSoon();
}

void FakeCall::DeliverSoon() {
  loop_.Post(guard_.Wrap([this] {
    if (status || !is_reading_ || unread_.empty()) return;
    is_reading_ = false;
    grpc::ByteBuffer message = ToBuffer(std::move(unread_.front()));
    unread_.pop_front();
    handler_->OnMessage(message);
  }));
}

void FakeCall::Write(const grpc::ByteBuffer& message) {
  if (status) return;
  reply = Flatten(message);
  loop_.Post(guard_.Wrap([this] {
    if (!status) handler_->OnWritten();
  }));
}

void FakeCall::WriteInBulk(const grpc::ByteBuffer& message, bool is_deflated,
                           const std::shared_ptr<rpc::WriteMeter>& meter) {
  if (status) return;
  Write(is_deflated ? ToBuffer(Inflate(Flatten(message))) : message);
  meter->nanoseconds += absl::ToInt64Nanoseconds(bulk_cost);
  if (on_bulk) on_bulk(*reply, message.Length());
}

void FakeCall::WriteAndFinish(const grpc::ByteBuffer& message) {
  Write(message);
  Finish(absl::OkStatus());
}

void FakeCall::FinishWithDetails(const absl::Status& ending, const std::string& details) {
  if (status) return;
  status = details.empty() ? ending : absl::Status(ending.code(), details);
  unread_.clear();
  loop_.Post(guard_.Wrap([this] {
    handler_.reset();
    if (const auto tell = std::exchange(on_end, nullptr)) tell();
  }));
}

}  // namespace gcs
