#pragma once

#include <deque>

#include "base/async/event_loop.h"
#include "server/transport/protocol.h"

namespace gcs {

// Both ends of one call to a protocol, without gRPC. Each message takes one step of the loop.
// Destroying it is as if the caller had gone. It must not outlive the protocol.
class FakeCall final : public rpc::ServerCall {
 public:
  struct Options {
    std::map<std::string, std::string> metadata{};
    absl::Duration timeout = absl::InfiniteDuration();
  };

  FakeCall(EventLoop& loop, rpc::Protocol& protocol, std::string path, Options options);

  void Send(std::string message);

  // The server's last message, and how it has ended the call.
  std::optional<std::string> reply;
  std::optional<absl::Status> status;
  // Called a step after that end. It may destroy the call.
  std::function<void()> on_end;
  // Called with each message of a bulk write, and its size as it was sent.
  std::function<void(const std::string&, size_t)> on_bulk;
  // What such a write is said to have cost.
  absl::Duration bulk_cost;

  absl::string_view path() const override { return path_; }
  std::string peer() const override { return "test"; }
  absl::string_view authority() const override { return "test"; }
  void MarkAsOfHead(const std::string& tag) override { options_.metadata[rpc::kHeadKey] = tag; }
  absl::string_view Metadata(absl::string_view key) const override;
  MetadataList metadata() const override {
    return {options_.metadata.begin(), options_.metadata.end()};
  }
  absl::Duration TimeLeft() const override { return deadline_ - loop_.Monotonic(); }
  void HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread) override;
  void Read() override;
  void ReadAfterAnswering() override { Read(); }
  void Write(const grpc::ByteBuffer& message) override;
  void WriteInBulk(const grpc::ByteBuffer& message, bool is_deflated,
                   const std::shared_ptr<rpc::WriteMeter>& meter) override;
  void WriteAndFinish(const grpc::ByteBuffer& message) override;
  void WriteMetadata(const MetadataList& /*metadata*/) override { Write(ToBuffer(std::string())); }
  void FinishWithDetails(const absl::Status& ending, const std::string& details) override;

 private:
  void DeliverSoon();

  EventLoop& loop_;
  const std::string path_;
  Options options_;
  const absl::Duration deadline_;
  std::deque<std::string> unread_;
  bool is_reading_ = false;
  WeakCallbackGuard guard_;
  std::unique_ptr<Handler> handler_;
};

}  // namespace gcs
