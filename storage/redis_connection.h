#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "storage/socket.h"
#include "storage/store_url.h"

struct redisReader;
struct redisReply;

namespace gcs::storage {

// A reply that is not an error. Asking it for what it does not hold gives an empty value.
class RedisReply {
 public:
  explicit RedisReply(std::shared_ptr<const redisReply> reply) : reply_(std::move(reply)) {}

  absl::string_view text() const;
  int64_t integer() const;
  size_t size() const;
  RedisReply operator[](size_t i) const;

 private:
  std::shared_ptr<const redisReply> reply_;
};

// A blocking connection for one thread. It connects and logs in when first used, and again after
// any error, at the node that a Cluster or a Sentinel names. Errors name their cause, and are
// UNAUTHENTICATED for a refused login and otherwise UNAVAILABLE. After an error, a command that was
// sent may or may not have run.
class RedisConnection {
 public:
  using Command = absl::Span<const absl::string_view>;

  explicit RedisConnection(RedisUrl url) : url_(std::move(url)) {}

  absl::StatusOr<RedisReply> Run(Command command);

  // To pipeline, Send several commands and then Receive once for each.
  absl::Status Send(Command command);
  absl::StatusOr<RedisReply> Receive();

  bool connected() const { return socket_.has_value(); }

 private:
  struct Free {
    void operator()(redisReader* reader) const;
  };

  absl::Status Connect();
  absl::Status ConnectTo(const HostPort& address);
  // Nothing if the other end is not a Sentinel.
  absl::StatusOr<std::optional<HostPort>> AskForPrimary();
  void Append(Command command);
  // An error reply counts as a reply.
  absl::StatusOr<std::shared_ptr<const redisReply>> Next();
  absl::Status Disconnect(absl::Status cause);

  const RedisUrl url_;
  // Where a Cluster has said that our keys are. It is used for the next connection only.
  std::optional<HostPort> moved_to_;
  std::optional<Socket> socket_;
  std::unique_ptr<redisReader, Free> reader_;
  std::string unsent_;
};

}  // namespace gcs::storage
