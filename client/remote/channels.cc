#include "accessors/channel_accessor.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteChannels final : public ChannelAccessor {
 public:
  explicit RemoteChannels(Stub stub) : stub_(std::move(stub)) {}

  void AsyncPublish(std::string channel, std::string payload, StatusCallback done) override {
    v1::PublishRequest request;
    request.set_channel(std::move(channel));
    request.set_payload(std::move(payload));
    stub_.Send(request, std::move(done));
  }

  Subscription AsyncSubscribe(std::string channel, SubscribeOptions options,
                              ChangeCallback<v1::ChannelMessage> on_change,
                              StatusCallback done) override {
    v1::WatchChannelRequest request;
    request.set_channel(std::move(channel));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done), /*topic=*/"", /*has_records=*/false);
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<ChannelAccessor> MakeChannels(const Stub& stub) {
  return std::make_shared<RemoteChannels>(stub);
}

}  // namespace gcs::client
