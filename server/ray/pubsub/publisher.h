#pragma once

#include <map>
#include <set>
#include <string>

#include "base/async/sliced_task.h"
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
  // Goes through the record with this key, or all of the channel's for an empty key. Each call
  // emits at most one and moves `position` on, or returns false at the end.
  using Restate = std::function<bool(const state::Views&, Channel, const std::string& key,
                                     std::string& position, Emit)>;

  using CommandCall =
      CallPtr<wire::GcsSubscriberCommandBatchRequest, wire::GcsSubscriberCommandBatchReply>;
  using PollCall = CallPtr<wire::GcsSubscriberPollRequest, wire::GcsSubscriberPollReply>;
  using PublishCall = CallPtr<wire::GcsPublishRequest, wire::GcsPublishReply>;

  // How many bytes of records a subscriber may have queued.
  static constexpr size_t kRecordBytes = 64 * kMiB;
  // How many silent subscribers are remembered. The polls of a forgotten one fail.
  static constexpr size_t kMaxDormant = 4096;
  // An audience of more is a crowd, such as all raylets. Its changes are handed out in slices, and
  // its polls answered at a pace, so that each reply carries more and other subscribers go first.
  static constexpr size_t kCrowd = 200;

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

  // The records that a subscriber has missed, while they are being collected from a view.
  struct Restatement {
    state::Views views;
    // They are numbered from a range below the changes that have come since.
    int64_t last_sequence;
    Topic topic;
    std::string position{};
    Mailbox records{};
    // Those subscribed to meanwhile, for which the view is too old.
    std::set<Topic> later_topics{};
  };

  struct Publication {
    Channel channel;
    wire::PubMessage message;
    Revision revision;
  };

  // The subscribers whose polls may have an answer, in order.
  struct Ready {
    Ready(Publisher& publisher, double share);

    std::deque<Name> names;
    SlicedTask task;
  };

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
    // The one that has it, or the quicker one.
    const Ready* ready = nullptr;
    // It has yet to be sent something that was not for a crowd.
    bool has_prompt_news = false;
    bool has_missed_records = false;
    // It had polled this server before, and we do not know it.
    bool forgotten = false;
    // It has been given the records as of this revision, which its poll has to wait for.
    Revision restated_at = 0;
    std::unique_ptr<Restatement> restatement{};
  };

  Subscriber& Hear(const AnyCall& call, const std::string& subscriber_id);
  void Subscribe(Subscriber& subscriber, const Topic& topic);
  void Unsubscribe(Subscriber& subscriber, const Topic& topic);
  void Remove(const Name& name);

  std::shared_ptr<const EncodedMessage> Seal(wire::PubMessage message, int64_t sequence) const;
  bool IsCrowd(const Topic& topic) const;
  void DistributeFirst();
  void Distribute(Channel channel, wire::PubMessage message, Revision revision);
  void Deliver(Subscriber& subscriber, bool is_record,
               const std::shared_ptr<const EncodedMessage>& encoded, Ready& ready);
  void BeginRestating(Subscriber& subscriber);
  bool RestateSome(const Name& name, TimeSlice& slice);

  void AnswerSoon(Subscriber& subscriber, Ready& ready);
  bool AnswerSome(Ready& ready, TimeSlice& slice);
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
  // Changes of records that have yet to be handed out, in order.
  std::deque<Publication> backlog_;
  SlicedTask distribute_;
  SlicedQueue restating_;
  Ready prompt_;
  Ready paced_;
  Timer check_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
