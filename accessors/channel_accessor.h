#pragma once

#include <string>

#include "gcs/v1/message.pb.h"
#include "subscription.h"

namespace gcs {

// Messages on named channels. They are not stored. A subscriber gets those published after it
// subscribed, in order, and a kGap with their number for those that it was too slow for.
class ChannelAccessor {
 public:
  virtual ~ChannelAccessor() = default;

  virtual void AsyncPublish(std::string channel, std::string payload, StatusCallback done) = 0;
  virtual Subscription AsyncSubscribe(std::string channel, SubscribeOptions options,
                                      ChangeCallback<v1::ChannelMessage> on_change,
                                      StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string channel, ChangeCallback<v1::ChannelMessage> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(channel), {}, std::move(on_change), std::move(done));
  }
};

}  // namespace gcs
