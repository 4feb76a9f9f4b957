#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "storage/redis/socket.h"

struct redisReader;
struct redisReply;

namespace gcs::storage {

using RedisCommand = absl::Span<const absl::string_view>;

// Asking it for what it does not hold gives an empty value.
class RedisReply {
 public:
  explicit RedisReply(std::shared_ptr<const redisReply> reply) : reply_(std::move(reply)) {}

  bool is_error() const;
  absl::string_view text() const;
  int64_t integer() const;
  size_t size() const;
  RedisReply operator[](size_t i) const;
  // Of an array of names and values.
  absl::string_view Field(absl::string_view name) const;

 private:
  std::shared_ptr<const redisReply> reply_;
};

// Turns bytes into replies.
class RedisReader {
 public:
  RedisReader();

  void Feed(absl::string_view bytes);
  // Nothing until a whole reply has been fed.
  absl::StatusOr<std::optional<RedisReply>> Next();

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

// One blocking connection to one Redis process. Drop it after any error, which is UNAVAILABLE. An
// error reply counts as a reply.
class RedisLink {
 public:
  explicit RedisLink(Socket socket) : socket_(std::move(socket)) {}

  // To pipeline, Send several commands and then Receive once for each.
  void Send(RedisCommand command);
  // Lets Redis begin before the next Receive.
  absl::Status Flush();
  absl::StatusOr<RedisReply> Receive();

  absl::StatusOr<RedisReply> Run(RedisCommand command) {
    Send(command);
    return Receive();
  }

 private:
  Socket socket_;
  RedisReader reader_;
  std::string unsent_;
};

}  // namespace gcs::storage
