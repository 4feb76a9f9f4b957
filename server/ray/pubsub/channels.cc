#include "server/ray/pubsub/channels.h"

#include "ray/channels_2_50.pb.h"
#include "ray/channels_2_51.pb.h"
#include "ray/channels_2_57.pb.h"

namespace gcs::ray {
namespace {

struct Names {
  const char* channel;
  const char* body = nullptr;
};

// In the order of Channel.
constexpr Names kNames[kChannels] = {
    {"GCS_ACTOR_CHANNEL", "actor_message"},
    {"GCS_JOB_CHANNEL", "job_message"},
    {"GCS_NODE_INFO_CHANNEL", "node_info_message"},
    {"GCS_NODE_ADDRESS_AND_LIVENESS_CHANNEL", "node_address_and_liveness_message"},
    {"GCS_WORKER_DELTA_CHANNEL", "worker_delta_message"},
    {"RAY_ERROR_INFO_CHANNEL", "error_info_message"},
    {"RAY_LOG_CHANNEL"},
    {"RAY_NODE_RESOURCE_USAGE_CHANNEL"},
};

const google::protobuf::Descriptor& MessageOf(const RayRelease& release) {
  if (release.Has(RayTrait::kRenumberedChannels)) return *wire::from_2_57::PubMessage::descriptor();
  return release.Has(RayTrait::kNodeAddressChannel)
             ? *wire::from_2_51_to_2_56::PubMessage::descriptor()
             : *wire::from_2_50_to_2_50::PubMessage::descriptor();
}

}  // namespace

ChannelNumbers::ChannelNumbers(const RayRelease& release) {
  const google::protobuf::Descriptor& message = MessageOf(release);
  for (size_t i = 0; i < kChannels; ++i) {
    const auto* channel = message.file()->FindEnumValueByName(kNames[i].channel);
    if (channel == nullptr) continue;
    channels_[i] = channel->number();
    if (kNames[i].body != nullptr) bodies_[i] = message.FindFieldByName(kNames[i].body)->number();
  }
  sequence_ = message.FindFieldByName("sequence_id")->number();
}

std::optional<Channel> ChannelNumbers::Find(int number) const {
  const auto* found = std::ranges::find(channels_, number);
  if (found == channels_.end()) return std::nullopt;
  return static_cast<Channel>(found - channels_.begin());
}

wire::PubMessage ChannelNumbers::Wrap(Channel channel, absl::string_view key,
                                      const google::protobuf::MessageLite& body) const {
  wire::PubMessage message;
  message.set_channel_type(*channels_[static_cast<size_t>(channel)]);
  message.set_key_id(key.data(), key.size());
  auto& fields = *wire::PubMessage::GetReflection()->MutableUnknownFields(&message);
  body.SerializeToString(fields.AddLengthDelimited(bodies_[static_cast<size_t>(channel)]));
  return message;
}

void ChannelNumbers::SetSequence(int64_t sequence, wire::PubMessage& message) const {
  wire::PubMessage::GetReflection()->MutableUnknownFields(&message)->AddVarint(sequence_, sequence);
}

}  // namespace gcs::ray
