#pragma once

#include <map>
#include <set>
#include <string>

#include "server/engine/environment.h"
#include "server/ray/config/settings.h"
#include "server/ray/pubsub/channels.h"
#include "server/ray/pubsub/mailbox.h"
#include "server/ray/transport/call.h"

namespace gcs::ray {

// Ray's subscriptions, which work by long polling. It belongs to the loop.
//
// A subscriber that falls too far behind, or stops polling, loses its queue and keeps its
// subscriptions. When it polls again, it gets the latest state of each record that it follows, so
// it never misses a change silently.
class Publisher {
 public:
  using Message = google::protobuf::MessageLite;
  using Emit = absl::FunctionRef<void(absl::string_view key, const Message& body)>;
  // Emits the record with this key, or all of the channel's for an empty key, as they are applied.
  using Restate = std::function<void(Channel, const std::string& key, Emit)>;

  using CommandCall =
      CallPtr<wire::GcsSubscriberCommandBatchRequest, wire::GcsSubscriberCommandBatchReply>;
  using PollCall = CallPtr<wire::GcsSubscriberPollRequest, wire::GcsSubscriberPollReply>;
  using PublishCall = CallPtr<wire::GcsPublishRequest, wire::GcsPublishReply>;

  // How many bytes of records a subscriber may have queued.
  static constexpr size_t kRecordBytes = 64 * kMiB;
  // How many silent subscribers are remembered. The polls of a forgotten one fail.
  static constexpr size_t kMaxDormant = 4096;

  Publisher(const control::Environment& env, const Settings& settings, Restate restate);

  bool HasAudience(Channel channel, absl::string_view key) const;
  // For a record, `revision` is that of its change.
  void Publish(Channel channel, absl::string_view key, const Message& body, Revision revision = 0);

  // Ends the subscribers of a worker or node that has died.
  void Dismiss(const std::string& process_id);

  void Command(const CommandCall& call);
  void Poll(const PollCall& call);
  void Relay(const PublishCall& call);

 private:
  // One process may poll two of the services at once, under the same id.
  using Name = std::pair<std::string, const google::protobuf::ServiceDescriptor*>;
  using Topic = std::pair<Channel, std::string>;

  struct Subscriber {
    Name name;
    std::string sender{};
    std::set<Topic> topics{};
    Mailbox records{};
    Mailbox messages{};
    size_t record_limit = kRecordBytes;
    PollCall poll{};
    absl::Duration last_heard{};
    bool dormant = false;
    bool is_ready = false;  // Whether it is in `ready_`.
    bool has_missed_records = false;
    // It had polled this server before, and we do not know it.
    bool forgotten = false;
    // It has been given the records as of this revision, which its poll has to wait for.
    Revision restated_at = 0;
  };

  Subscriber& Hear(const AnyCall& call, const std::string& subscriber_id);
  void Subscribe(Subscriber& subscriber, const Topic& topic);
  void Unsubscribe(Subscriber& subscriber, const Topic& topic);
  void Remove(const Name& name);

  std::shared_ptr<const EncodedMessage> Seal(wire::PubMessage message);
  void Distribute(Channel channel, wire::PubMessage message, Revision revision);
  void Deliver(Subscriber& subscriber, bool is_record,
               const std::shared_ptr<const EncodedMessage>& encoded);
  void RestateFor(Subscriber& subscriber);

  void AnswerSoon(Subscriber& subscriber);
  void AnswerReady();
  void Answer(Subscriber& subscriber, bool with_messages);
  void CheckSilence();

  const control::Environment env_;
  const RayConfig& config_;
  const ChannelNumbers numbers_;
  const Restate restate_;
  const std::string id_;
  int64_t last_sequence_ = 0;
  std::map<Name, Subscriber> subscribers_;
  // A topic with an empty key is the whole channel.
  std::map<Topic, std::set<Subscriber*>> audiences_;
  std::set<std::pair<std::string, Name>> by_sender_;
  std::set<Name> ready_;
  Timer answer_;
  Timer check_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
