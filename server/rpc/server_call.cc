#include "server/rpc/server_call.h"

namespace gcs::rpc {

void ServerCall::AcceptAll(GrpcLoop& loop, grpc::AsyncGenericService& service,
                           const Router& router) {
  const auto owner = std::make_shared<ServerCall>(loop);
  ServerCall* call = owner.get();
  void* done = call->Expect([call](bool /*ok*/) {
    call->finished_ = true;
    call->status_after_write_.reset();
    call->handler_.reset();
  });
  call->context_.AsyncNotifyWhenDone(done);
  auto* queue = static_cast<grpc::ServerCompletionQueue*>(&loop.queue());
  service.RequestCall(&call->context_, &call->stream_, queue, queue,
                      call->Expect([call, done, &service, &router](bool ok) {
                        if (!ok) {
                          call->loop_.Forget(done);
                          return;
                        }
                        AcceptAll(call->loop_, service, router);
                        call->handler_ = router(*call);
                      }));
}

absl::string_view ServerCall::Metadata(const char* key) const {
  const auto found = context_.client_metadata().find(key);
  if (found == context_.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

void ServerCall::HandOver(const Router& router, std::optional<grpc::ByteBuffer> unread) {
  if (finished_) return;
  has_unread_ = unread.has_value();
  if (unread) incoming_.Swap(&*unread);
  handler_ = router(*this);
}

void ServerCall::Read() {
  if (finished_) return;
  if (std::exchange(has_unread_, false)) {
    loop_.Post([self = shared_from_this()] {
      if (!self->finished_) self->handler_->OnMessage(self->incoming_);
    });
    return;
  }
  stream_.Read(&incoming_, Expect([this](bool ok) {
    if (finished_) return;
    if (ok) {
      handler_->OnMessage(incoming_);
    } else {
      handler_->OnEndOfMessages();
    }
  }));
}

void* ServerCall::ExpectWritten() {
  writing_ = true;
  return Expect([this](bool ok) {
    writing_ = false;
    if (status_after_write_) {
      SendStatus(*std::exchange(status_after_write_, std::nullopt));
    } else if (ok && !finished_) {
      handler_->OnWritten();
    }
  });
}

void ServerCall::Write(const grpc::ByteBuffer& message) {
  if (!finished_) stream_.Write(message, ExpectWritten());
}

void ServerCall::WriteMetadata(const MetadataList& metadata) {
  if (finished_) return;
  for (const auto& [key, value] : metadata) {
    context_.AddInitialMetadata({key.data(), key.size()}, {value.data(), value.size()});
  }
  stream_.SendInitialMetadata(ExpectWritten());
}

void ServerCall::WriteAndFinish(const grpc::ByteBuffer& message) {
  if (std::exchange(finished_, true)) return;
  stream_.WriteAndFinish(message, {}, grpc::Status::OK, Expect([](bool /*ok*/) {}));
}

void ServerCall::Finish(const absl::Status& status, const std::string& details) {
  if (std::exchange(finished_, true)) return;
  const grpc::Status converted(static_cast<grpc::StatusCode>(status.code()),
                               std::string(status.message()), details);
  if (writing_) {
    status_after_write_ = converted;
  } else {
    SendStatus(converted);
  }
}

void ServerCall::SendStatus(const grpc::Status& status) {
  stream_.Finish(status, Expect([](bool /*ok*/) {}));
}

}  // namespace gcs::rpc
