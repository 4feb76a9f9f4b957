#include "storage/redis_connection.h"

#include <hiredis/hiredis.h>

#include <cerrno>

#include "absl/strings/match.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

constexpr timeval kConnectTimeout = {.tv_sec = 3, .tv_usec = 0};
constexpr timeval kSilenceTimeout = {.tv_sec = 5, .tv_usec = 0};

absl::Status FromErrorReply(absl::string_view text) {
  const auto unauthenticated = absl::StatusCode::kUnauthenticated;
  if (absl::StartsWith(text, "NOAUTH")) return Error(unauthenticated, "Redis wants a password");
  if (absl::StartsWith(text, "WRONGPASS")) {
    return Error(unauthenticated, "Redis refused the user name or password");
  }
  return Unavailable("Redis answered: ", text);
}

}  // namespace

absl::string_view RedisReply::text() const {
  return reply_ && reply_->str != nullptr ? absl::string_view(reply_->str, reply_->len) : "";
}

int64_t RedisReply::integer() const { return reply_ ? reply_->integer : 0; }

size_t RedisReply::size() const { return reply_ ? reply_->elements : 0; }

RedisReply RedisReply::operator[](size_t i) const {
  if (i >= size()) return RedisReply(nullptr);
  return RedisReply({reply_, reply_->element[i]});
}

void RedisConnection::Close::operator()(redisContext* context) const { redisFree(context); }

absl::StatusOr<RedisReply> RedisConnection::Run(Command command) {
  GCS_RETURN_IF_ERROR(Send(command));
  return Receive();
}

absl::Status RedisConnection::Send(Command command) {
  if (!connected()) GCS_RETURN_IF_ERROR(Connect());
  return Append(command);
}

absl::StatusOr<RedisReply> RedisConnection::Receive() {
  void* received = nullptr;
  if (redisGetReply(context_.get(), &received) != REDIS_OK) {
    const bool timed_out = context_->err == REDIS_ERR_IO && errno == EAGAIN;
    return Disconnect(timed_out ? Unavailable("Redis did not answer in time")
                                : Unavailable("lost the connection to Redis: ", context_->errstr));
  }
  const auto* raw = static_cast<redisReply*>(received);
  RedisReply reply({raw, [received](const redisReply*) { freeReplyObject(received); }});
  if (raw->type == REDIS_REPLY_ERROR) return Disconnect(FromErrorReply(reply.text()));
  return reply;
}

absl::Status RedisConnection::Connect() {
  context_.reset(
      redisConnectWithTimeout(url_.address.host.c_str(), url_.address.port, kConnectTimeout));
  if (!context_) return Unavailable("out of memory");
  if (context_->err != 0 || redisSetTimeout(context_.get(), kSilenceTimeout) != REDIS_OK) {
    return Disconnect(Unavailable("cannot reach Redis: ", context_->errstr));
  }
  if (url_.user.empty() && url_.password.empty()) return absl::OkStatus();
  GCS_RETURN_IF_ERROR(url_.user.empty() ? Append({"AUTH", url_.password})
                                        : Append({"AUTH", url_.user, url_.password}));
  return Receive().status();
}

absl::Status RedisConnection::Append(Command command) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const absl::string_view argument : command) {
    starts.push_back(argument.empty() ? "" : argument.data());
    sizes.push_back(argument.size());
  }
  if (redisAppendCommandArgv(context_.get(), static_cast<int>(command.size()), starts.data(),
                             sizes.data()) != REDIS_OK) {
    return Disconnect(Unavailable("cannot send to Redis: ", context_->errstr));
  }
  return absl::OkStatus();
}

absl::Status RedisConnection::Disconnect(absl::Status cause) {
  context_.reset();
  return cause;
}

}  // namespace gcs::storage
