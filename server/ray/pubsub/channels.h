#pragma once

#include <array>
#include <optional>
#include <string>

#include "proto/ray_release.h"
#include "ray/pubsub.pb.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

enum class Channel {
  // These carry changes of records.
  kActors,
  kJobs,
  kNodes,
  kNodeAddresses,
  kDeadWorkers,
  // These carry messages, which may be dropped.
  kErrors,
  kLogs,
  kUsage,
};

inline constexpr size_t kChannels = 8;

constexpr bool CarriesRecords(Channel channel) { return channel < Channel::kErrors; }

// How one release of Ray numbers its channels and the fields of their messages.
class ChannelNumbers {
 public:
  explicit ChannelNumbers(const RayRelease& release);

  // Nothing for a channel that is not ours.
  std::optional<Channel> Find(int number) const;

  // For a channel that has a subscriber. Not for logs and usage, which only pass through.
  wire::PubMessage Wrap(Channel channel, absl::string_view key,
                        const google::protobuf::MessageLite& body) const;
  void SetSequence(int64_t sequence, wire::PubMessage& message) const;

 private:
  // Nothing for a channel that the release lacks, which can then have no subscriber.
  std::array<std::optional<int>, kChannels> channels_{};
  std::array<int, kChannels> bodies_{};
  int sequence_;
};

}  // namespace gcs::ray
