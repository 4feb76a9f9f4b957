#include "server/entities/messages/messages.h"

#include "gcs/v1/message.pb.h"
#include "server/entities/common/checks.h"

namespace gcs::control {
namespace {

// The topic of all errors. That of one job's goes on with its id.
constexpr char kErrorTopics[] = "errors/";

absl::StatusOr<std::string> ChannelTopic(absl::string_view channel) {
  if (channel.empty()) return Invalid("the channel's name is empty");
  GCS_RETURN_IF_ERROR(CheckName("the channel's name", channel));
  return absl::StrCat("channels/", channel);
}

absl::Status Publish(MessageBus& bus, Context& context, const v1::PublishRequest& request,
                     v1::PublishReply& /*reply*/) {
  GCS_ASSIGN_OR_RETURN(const std::string topic, ChannelTopic(request.channel()));
  GCS_RETURN_IF_ERROR(CheckSize("the payload", request.payload().size(), kMaxRecordBytes));
  v1::ChannelMessage message;
  message.set_channel(request.channel());
  message.set_payload(request.payload());
  message.set_time_ms(context.now_ms);
  context.AfterCommit(
      [&bus, topic, encoded = message.SerializeAsString()] { bus.Publish(topic, encoded); });
  return absl::OkStatus();
}

FeedOrError WatchChannel(MessageBus& bus, Context& /*context*/,
                         const v1::WatchChannelRequest& request) {
  GCS_ASSIGN_OR_RETURN(const std::string topic, ChannelTopic(request.channel()));
  return bus.Watch(topic, ResumeFrom(request));
}

absl::Status ReportError(MessageBus& bus, Context& context,
                         const v1::ReportJobErrorRequest& request,
                         v1::ReportJobErrorReply& /*reply*/) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("job", request.error().job_id()));
  GCS_RETURN_IF_ERROR(CheckSize("the error", request.error().ByteSizeLong(), kMaxRecordBytes));
  if (request.error().message().empty()) return Invalid("the error's message is empty");
  v1::JobError error = request.error();
  error.set_time_ms(context.now_ms);
  context.AfterCommit([&bus, error = std::move(error)] { PublishJobError(bus, error); });
  return absl::OkStatus();
}

FeedOrError WatchErrors(MessageBus& bus, Context& /*context*/,
                        const v1::WatchJobErrorsRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("job", request.job_id()));
  return bus.Watch(kErrorTopics + request.job_id(), ResumeFrom(request));
}

}  // namespace

void PublishJobError(MessageBus& bus, const v1::JobError& error) {
  bus.errors.Emit(error);
  const std::string encoded = error.SerializeAsString();
  if (error.job_id().empty()) {
    bus.Broadcast(kErrorTopics, encoded);
  } else {
    bus.Publish(kErrorTopics, encoded);
    bus.Publish(kErrorTopics + error.job_id(), encoded);
  }
}

void AddMessageRules(Rules& rules, MessageBus& bus) {
  rules.AddAllWith(bus, Publish, WatchChannel, ReportError, WatchErrors);
}

}  // namespace gcs::control
