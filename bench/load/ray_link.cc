#include "bench/load/ray_link.h"

#include "absl/strings/escaping.h"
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

void JoinRayCluster(Link& link, StatusCallback done) {
  link.Call<wire::GetClusterIdReply>(
      wire::GetClusterIdRequest(), [&link, done = std::move(done)](const auto& reply) {
        if (reply.ok()) {
          link.AddMetadata("ray_cluster_id", absl::BytesToHexString(reply->cluster_id()));
        }
        done(reply.status());
      });
}

absl::StatusOr<Link*> ConnectToRay(const Arguments& arguments) {
  auto& link = Lasting<Link>(arguments.address);
  const auto join = [&](Pipeline::Done done) { JoinRayCluster(link, done); };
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
        Poll();
        done(reply.status());
      });
}

void RaySubscriber::Poll() {
  const auto on_reply = [this](const absl::StatusOr<wire::GcsSubscriberPollReply>& reply) {
    ExitUnlessOk(reply.status());
    poll_.set_publisher_id(reply->publisher_id());
    for (const wire::PubMessage& message : reply->pub_messages()) {
      const int64_t sequence = SequenceOf(message);
      ExitUnlessOk(Expect(sequence > poll_.max_processed_sequence_id()));
      poll_.set_max_processed_sequence_id(sequence);
      on_message_(message);
    }
    Poll();
  };
  link_.Call<wire::GcsSubscriberPollReply>(service_path_ + "GcsSubscriberPoll", poll_, on_reply);
}

}  // namespace gcs::bench
