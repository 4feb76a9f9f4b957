#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/redis/link.h"
#include "storage/store_url.h"

namespace gcs::storage {

class RedisSentinels;

// What INFO says of a Redis process. Empty where its user may not ask.
struct RedisFacts {
  static RedisFacts Parse(absl::string_view info);

  std::string run_id{};
  std::string mode{};
  std::string role{};
  std::string eviction{};
  uint64_t max_memory = 0;  // Zero if there is no limit.
  // As MonotonicNow.
  absl::Duration started = -absl::InfiniteDuration();
};

// Where a Cluster sends a command.
struct RedisRedirection {
  // Takes an error such as "MOVED 3999 10.0.0.1:6381".
  static std::optional<RedisRedirection> Parse(absl::string_view error);

  // Its host is empty if that stays the same.
  HostPort address;
  // Whether the slot is only on its way there.
  bool must_ask = false;
};

// A blocking connection, for one thread, to the primary that holds the store's keys. It finds that
// and logs in when first used, and again after any error.
//
// After an error, a command that was sent may or may not have run. Errors name their cause:
//   UNAUTHENTICATED, PERMISSION_DENIED: the login is refused, or does not allow the command.
//   RESOURCE_EXHAUSTED: Redis is there, but cannot do it now.
//   UNAVAILABLE: nearly anything else.
class RedisConnection {
 public:
  explicit RedisConnection(RedisUrl url);
  ~RedisConnection();

  absl::StatusOr<RedisReply> Run(RedisCommand command);
  // Also follows redirections, which to Run are errors that only the next command profits from.
  absl::StatusOr<RedisReply> RunAnywhere(RedisCommand command);
  // Only while it is connected. An error reply counts as a reply, and leaves it connected.
  absl::StatusOr<RedisReply> Ask(RedisCommand command);
  // To pipeline, Send several commands and then Receive once for each.
  absl::Status Send(RedisCommand command);
  // Also lets Redis begin before the next Receive.
  absl::Status SendNow(RedisCommand command);
  absl::StatusOr<RedisReply> Receive();

  // Runs the commands, and fails if Redis lacks one or denies it to our user. Any other error that
  // one meets does not count.
  absl::Status CheckAllowed(absl::Span<const std::vector<absl::string_view>> commands);

  // Does nothing if it is connected.
  absl::Status Connect();
  bool connected() const { return link_.has_value(); }
  // Of the process that it is connected to.
  const RedisFacts& facts() const { return facts_; }

 private:
  absl::Status ConnectToPrimary();
  absl::Status ConnectTo(const HostPort& address);
  absl::Status LogIn();
  absl::Status LearnOtherNodes();
  // The address was that of a Sentinel, which may watch only one primary.
  absl::Status AdoptSentinel();
  absl::Status Disconnect(absl::Status cause);

  RedisUrl url_;
  std::unique_ptr<RedisSentinels> sentinels_;
  // Those of the URL, and the other nodes of a Cluster. The first is the next to be tried.
  std::vector<HostPort> nodes_;
  // For the next connection only.
  std::optional<RedisRedirection> redirection_;

  std::optional<RedisLink> link_;
  HostPort address_;
  RedisFacts facts_;
  bool must_ask_ = false;
};

}  // namespace gcs::storage
