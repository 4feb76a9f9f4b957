#include "storage/redis_connection.h"

#include <hiredis/hiredis.h>

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(5);

// The address in "MOVED 3999 10.0.0.1:6381", whose host may be IPv6 without brackets.
std::optional<HostPort> MovedTo(absl::string_view error) {
  const std::vector<absl::string_view> words = absl::StrSplit(error, ' ');
  if (words.size() != 3 || words[0] != "MOVED") return std::nullopt;
  const size_t colon = words[2].rfind(':');
  HostPort address{std::string(words[2].substr(0, colon))};
  if (!absl::SimpleAtoi(words[2].substr(colon + 1), &address.port)) return std::nullopt;
  return address;
}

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

void RedisConnection::Free::operator()(redisReader* reader) const { redisReaderFree(reader); }

absl::StatusOr<RedisReply> RedisConnection::Run(Command command) {
  for (int hops = 0;; ++hops) {
    GCS_RETURN_IF_ERROR(Send(command));
    absl::StatusOr<RedisReply> reply = Receive();
    if (reply.ok() || !moved_to_ || hops == 2) return reply;
  }
}

absl::Status RedisConnection::Send(Command command) {
  if (!connected()) GCS_RETURN_IF_ERROR(Connect());
  Append(command);
  return absl::OkStatus();
}

absl::StatusOr<RedisReply> RedisConnection::Receive() {
  GCS_ASSIGN_OR_RETURN(const std::shared_ptr<const redisReply> raw, Next());
  RedisReply reply(raw);
  if (raw->type != REDIS_REPLY_ERROR) return reply;
  moved_to_ = MovedTo(reply.text());
  return Disconnect(FromErrorReply(reply.text()));
}

absl::StatusOr<std::shared_ptr<const redisReply>> RedisConnection::Next() {
  const auto lost = [this](absl::string_view why) {
    return Disconnect(Unavailable("lost the connection to Redis: ", why));
  };
  if (const absl::Status sent = socket_->Write(unsent_); !sent.ok()) return lost(sent.message());
  unsent_.clear();
  std::array<char, 64 * kKiB> buffer;
  for (;;) {
    void* received = nullptr;
    if (redisReaderGetReply(reader_.get(), &received) != REDIS_OK) return lost(reader_->errstr);
    if (received != nullptr) {
      return std::shared_ptr<const redisReply>(static_cast<redisReply*>(received), freeReplyObject);
    }
    const absl::StatusOr<size_t> count = socket_->Read(absl::MakeSpan(buffer));
    if (!count.ok()) return lost(count.status().message());
    redisReaderFeed(reader_.get(), buffer.data(), *count);
  }
}

absl::Status RedisConnection::Connect() {
  if (const auto moved = std::exchange(moved_to_, std::nullopt)) return ConnectTo(*moved);
  GCS_RETURN_IF_ERROR(ConnectTo(url_.address));
  if (!url_.may_be_sentinel) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const std::optional<HostPort> primary, AskForPrimary());
  return primary ? ConnectTo(*primary) : absl::OkStatus();
}

absl::Status RedisConnection::ConnectTo(const HostPort& address) {
  absl::StatusOr<Socket> socket = Socket::Connect(address, url_.tls, kPatience);
  if (!socket.ok()) return Disconnect(Within("cannot reach Redis", socket.status()));
  socket_ = *std::move(socket);
  reader_.reset(redisReaderCreate());
  if (url_.user.empty() && url_.password.empty()) return absl::OkStatus();
  url_.user.empty() ? Append({"AUTH", url_.password}) : Append({"AUTH", url_.user, url_.password});
  return Receive().status();
}

absl::StatusOr<std::optional<HostPort>> RedisConnection::AskForPrimary() {
  Append({"SENTINEL", "MASTERS"});
  GCS_ASSIGN_OR_RETURN(const std::shared_ptr<const redisReply> raw, Next());
  if (raw->type != REDIS_REPLY_ARRAY) return std::nullopt;
  const RedisReply primaries(raw);
  if (primaries.size() != 1) {
    return Disconnect(
        Unavailable("the Sentinel watches ", primaries.size(), " primaries, not one"));
  }
  const RedisReply fields = primaries[0];
  HostPort primary;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    if (fields[i].text() == "ip") primary.host = std::string(fields[i + 1].text());
    if (fields[i].text() == "port" && !absl::SimpleAtoi(fields[i + 1].text(), &primary.port)) {
      return Disconnect(Unavailable("the Sentinel names no port"));
    }
  }
  return primary;
}

void RedisConnection::Append(Command command) {
  absl::StrAppend(&unsent_, "*", command.size(), "\r\n");
  for (const absl::string_view argument : command) {
    absl::StrAppend(&unsent_, "$", argument.size(), "\r\n", argument, "\r\n");
  }
}

absl::Status RedisConnection::Disconnect(absl::Status cause) {
  socket_.reset();
  unsent_.clear();
  return cause;
}

}  // namespace gcs::storage
