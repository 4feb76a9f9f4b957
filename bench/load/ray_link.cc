#include "bench/load/ray_link.h"

#include "absl/strings/escaping.h"
#include "bench/load/shallow.pb.h"
#include "net/token.h"
#include "ray/channels_2_57.pb.h"
#include "ray/node.pb.h"

namespace gcs::bench {
namespace {

int64_t SequenceOf(const wire::PubMessage& message) {
  const auto& fields = wire::PubMessage::GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == wire::from_2_57::PubMessage::kSequenceIdFieldNumber) {
      return static_cast<int64_t>(fields.field(i).varint());
    }
  }
  return 0;
}

}  // namespace

std::string RayId(uint64_t number) { return cli::BenchValue(cli::BenchKey(number), 28); }

void JoinRayCluster(Link& link, const Arguments& arguments, StatusCallback done) {
  if (!arguments.token.empty()) link.AddMetadata(kAuthorizationKey, Bearer(arguments.token));
  link.Call<wire::GetClusterIdReply>(
      wire::GetClusterIdRequest(), [&link, done = std::move(done)](const auto& reply) {
        if (reply.ok()) {
          link.AddMetadata("ray_cluster_id", absl::BytesToHexString(reply->cluster_id()));
        }
        done(reply.status());
      });
}

absl::StatusOr<Link*> ConnectToRay(const Arguments& arguments) {
  auto& link = Lasting<Link>(arguments);
  const auto join = [&](Pipeline::Done done) { JoinRayCluster(link, arguments, done); };
  GCS_RETURN_IF_ERROR(Pipeline::Run(1, 1, join, OnNetwork()).status());
  return &link;
}

RaySubscriber::RaySubscriber(Link& link, const std::string& service, uint64_t number,
                             OnMessage on_message)
    : link_(link), service_path_("/ray.rpc." + service + "/"), on_message_(std::move(on_message)) {
  poll_.set_subscriber_id(RayId(~number));
}

void RaySubscriber::Start(std::initializer_list<int> channels, StatusCallback done) {
  wire::GcsSubscriberCommandBatchRequest request;
  request.set_subscriber_id(poll_.subscriber_id());
  for (const int channel : channels) {
    wire::Command& command = *request.add_commands();
    command.set_channel_type(channel);
    command.mutable_subscribe_message();
  }
  link_.Call<wire::GcsSubscriberCommandBatchReply>(
      service_path_ + "GcsSubscriberCommandBatch", request,
      [this, done = std::move(done)](const auto& reply) {
        if (!std::exchange(is_polling_, true)) Poll();
        done(reply.status());
      });
}

void RaySubscriber::Follow(int channel, const std::string& key) {
  wire::GcsSubscriberCommandBatchRequest request;
  request.set_subscriber_id(poll_.subscriber_id());
  wire::Command& command = *request.add_commands();
  command.set_channel_type(channel);
  command.set_key_id(key);
  command.mutable_subscribe_message();
  link_.Call<Unparsed>(service_path_ + "GcsSubscriberCommandBatch", request,
                       [](const auto& reply) { ExitUnlessOk(reply.status()); });
}

void RaySubscriber::Poll() {
  const auto on_reply = [this](const absl::StatusOr<ShallowPollReply>& reply) {
    ExitUnlessOk(reply.status());
    if (reply->publisher_id() != poll_.publisher_id()) poll_.clear_max_processed_sequence_id();
    poll_.set_publisher_id(reply->publisher_id());
    const int count = reply->messages_size();
    for (int i = on_message_ ? 0 : std::max(count - 1, 0); i < count; ++i) Take(reply->messages(i));
    Poll();
  };
  link_.Call<ShallowPollReply>(service_path_ + "GcsSubscriberPoll", poll_, on_reply);
}

void RaySubscriber::Take(const std::string& encoded) {
  wire::PubMessage message;
  ExitUnlessOk(Expect(message.ParseFromString(encoded) &&
                      SequenceOf(message) > poll_.max_processed_sequence_id()));
  poll_.set_max_processed_sequence_id(SequenceOf(message));
  if (on_message_) on_message_(message);
}

}  // namespace gcs::bench
