#include "server/ray/pubsub/publisher.h"

#include "server/entities/common/checks.h"

namespace gcs::ray {
namespace {

constexpr size_t kPublisherIdBytes = 28;
// A reply takes no further message once it has this size.
constexpr size_t kReplyBytes = 16 * kMiB;
// A poll may overtake its subscriber's first command, but not by this much.
constexpr absl::Duration kCommandLag = absl::Seconds(10);
// Of the loop, for the answers to a crowd. Each also brings a new poll, which costs as much again.
constexpr double kCrowdShare = 0.05;
// Past so many, each new change is handed out in place of a slice's.
constexpr size_t kMostBacklog = 100'000;
// More than a subscriber can have missed.
constexpr int64_t kRestatedSequences = int64_t{1} << 30;

absl::Status UnknownChannel(int number) {
  return RayError(Code::kInvalidArgument, absl::StrCat("the server has no channel ", number));
}

}  // namespace

Publisher::Publisher(const control::Environment& env, const Settings& settings, Restate restate)
    : env_(env),
      config_(settings.config),
      numbers_(settings.release),
      restate_(std::move(restate)),
      id_(env.random.Bytes(kPublisherIdBytes)),
      distribute_(env.loop, "publishing changes",
                  [this](TimeSlice& slice) {
                    while (!backlog_.empty() && slice.TakeStep()) DistributeFirst();
                    return backlog_.empty();
                  }),
      restating_(env.loop, "catching a subscriber up"),
      prompt_(*this, 1),
      paced_(*this, kCrowdShare),
      check_(env.loop, [this] { CheckSilence(); }) {}

Publisher::Ready::Ready(Publisher& publisher, double share)
    : task(
          publisher.env_.loop, "answering polls",
          [&publisher, this](TimeSlice& slice) { return publisher.AnswerSome(*this, slice); },
          share) {}

Publisher::Subscriber& Publisher::Hear(const AnyCall& call, const std::string& subscriber_id) {
  const Name name(subscriber_id, call.method().service());
  Subscriber& subscriber = subscribers_.try_emplace(name, name).first->second;
  subscriber.last_heard = env_.loop.Monotonic();
  subscriber.dormant = false;
  check_.FireWithin(std::clamp(config_.subscriber_timeout, absl::Milliseconds(20), kCommandLag) /
                    2);
  return subscriber;
}

void Publisher::Command(const CommandCall& call) {
  const wire::GcsSubscriberCommandBatchRequest& request = call->request;
  absl::Status status = ReadId(kSubscriberId, request.subscriber_id()).status();
  status.Update(ReadId(kWorkerId, request.sender_id()).status());
  for (const wire::Command& command : request.commands()) {
    if (!numbers_.Find(command.channel_type()))
      status.Update(UnknownChannel(command.channel_type()));
    if (!command.has_subscribe_message() && !command.has_unsubscribe_message()) {
      status.Update(RayError(Code::kInvalidArgument, "a command is empty"));
    }
    status.Update(control::CheckName("a key", command.key_id()));
  }
  if (!status.ok()) return call->Finish(status);

  Subscriber& subscriber = Hear(*call, request.subscriber_id());
  subscriber.forgotten = false;
  if (subscriber.sender.empty() && !request.sender_id().empty()) {
    by_sender_.emplace(subscriber.sender = request.sender_id(), subscriber.name);
  }
  for (const wire::Command& command : request.commands()) {
    const Topic topic(*numbers_.Find(command.channel_type()), command.key_id());
    command.has_subscribe_message() ? Subscribe(subscriber, topic) : Unsubscribe(subscriber, topic);
  }
  call->Finish();
}

void Publisher::Subscribe(Subscriber& subscriber, const Topic& topic) {
  if (subscriber.topics.insert(topic).second && subscriber.restatement)
    subscriber.restatement->later_topics.insert(topic);
  audiences_[topic].insert(&subscriber);
}

void Publisher::Unsubscribe(Subscriber& subscriber, const Topic& topic) {
  const auto audience = audiences_.find(topic);
  if (audience == audiences_.end()) return;
  audience->second.erase(&subscriber);
  if (audience->second.empty()) audiences_.erase(audience);
  subscriber.topics.erase(topic);
}

void Publisher::Remove(const Name& name) {
  const auto found = subscribers_.find(name);
  Subscriber& subscriber = found->second;
  Answer(subscriber, /*with_messages=*/false);
  for (const Topic& topic : std::exchange(subscriber.topics, {})) Unsubscribe(subscriber, topic);
  by_sender_.erase({subscriber.sender, name});
  subscribers_.erase(found);
}

void Publisher::Dismiss(const std::string& process_id) {
  std::set<Name> names;
  for (auto at = subscribers_.lower_bound({process_id, nullptr});
       at != subscribers_.end() && at->first.first == process_id; ++at) {
    names.insert(at->first);
  }
  for (auto at = by_sender_.lower_bound({process_id, {}});
       at != by_sender_.end() && at->first == process_id; ++at) {
    names.insert(at->second);
  }
  for (const Name& name : names) Remove(name);
}

bool Publisher::HasAudience(Channel channel, absl::string_view key) const {
  // Who subscribes now may still get a change from the backlog, and so needs all that follow it.
  return !backlog_.empty() || audiences_.contains({channel, ""}) ||
         audiences_.contains({channel, std::string(key)});
}

void Publisher::Publish(Channel channel, absl::string_view key, const Message& body,
                        Revision revision) {
  if (!HasAudience(channel, key)) return;
  wire::PubMessage message = numbers_.Wrap(channel, key, body);
  if (revision == 0 || (backlog_.empty() && !IsCrowd({channel, ""})))
    return Distribute(channel, std::move(message), revision);
  backlog_.push_back({channel, std::move(message), revision});
  if (backlog_.size() > kMostBacklog) DistributeFirst();
  distribute_.Wake();
}

bool Publisher::IsCrowd(const Topic& topic) const {
  const auto audience = audiences_.find(topic);
  return audience != audiences_.end() && audience->second.size() > kCrowd;
}

void Publisher::DistributeFirst() {
  Publication& first = backlog_.front();
  Distribute(first.channel, std::move(first.message), first.revision);
  backlog_.pop_front();
}

void Publisher::Relay(const PublishCall& call) {
  for (const wire::PubMessage& message : call->request.pub_messages()) {
    if (!numbers_.Find(message.channel_type())) {
      return call->Finish(UnknownChannel(message.channel_type()));
    }
  }
  for (wire::PubMessage& message : *call->request.mutable_pub_messages()) {
    const Channel channel = *numbers_.Find(message.channel_type());
    if (HasAudience(channel, message.key_id())) Distribute(channel, std::move(message), 0);
  }
  call->Finish();
}

std::shared_ptr<const EncodedMessage> Publisher::Seal(wire::PubMessage message,
                                                      int64_t sequence) const {
  numbers_.SetSequence(sequence, message);
  wire::GcsSubscriberPollReply reply;
  *reply.add_pub_messages() = std::move(message);
  return std::make_shared<EncodedMessage>(sequence, reply.SerializeAsString());
}

void Publisher::Distribute(Channel channel, wire::PubMessage message, Revision revision) {
  const Topic whole(channel, "");
  const Topic keyed(channel, message.key_id());
  const std::shared_ptr<const EncodedMessage> encoded = Seal(std::move(message), ++last_sequence_);
  // No subscriber could receive it, and it would block all that follows.
  if (encoded->bytes.size() + kKiB > config_.max_message_bytes) return;
  for (const Topic* topic : {&whole, &keyed}) {
    const auto audience = audiences_.find(*topic);
    if (audience == audiences_.end()) continue;
    Ready& ready = audience->second.size() > kCrowd ? paced_ : prompt_;
    for (Subscriber* subscriber : audience->second) {
      const bool has_it = (topic == &keyed && subscriber->topics.contains(whole)) ||
                          (revision != 0 && revision <= subscriber->restated_at);
      if (!has_it) Deliver(*subscriber, revision != 0, encoded, ready);
    }
  }
}

void Publisher::Deliver(Subscriber& subscriber, bool is_record,
                        const std::shared_ptr<const EncodedMessage>& encoded, Ready& ready) {
  if (!is_record) {
    if (subscriber.dormant) return;
    subscriber.messages.Add(encoded);
    subscriber.messages.ShrinkTo(config_.message_buffer_bytes);
  } else if (subscriber.dormant || subscriber.has_missed_records ||
             subscriber.records.bytes() > subscriber.record_limit) {
    subscriber.has_missed_records = true;
    subscriber.records = {};
  } else {
    subscriber.records.Add(encoded);
  }
  AnswerSoon(subscriber, ready);
}

void Publisher::BeginRestating(Subscriber& subscriber) {
  subscriber.has_missed_records = false;
  subscriber.restated_at = env_.durable.applied();
  subscriber.restatement =
      std::make_unique<Restatement>(env_.durable.views(), last_sequence_, Topic());
  last_sequence_ += kRestatedSequences;
  restating_.Add(std::bind_front(&Publisher::RestateSome, this, subscriber.name));
}

bool Publisher::RestateSome(const Name& name, TimeSlice& slice) {
  const auto found = subscribers_.find(name);
  if (found == subscribers_.end() || !found->second.restatement) return true;
  Subscriber& subscriber = found->second;
  Restatement& state = *subscriber.restatement;
  for (auto topic = subscriber.topics.lower_bound(state.topic); topic != subscriber.topics.end();
       ++topic) {
    if (state.later_topics.contains(*topic)) continue;
    if (std::exchange(state.topic, *topic) != *topic) state.position.clear();
    const auto& [channel, key] = *topic;
    const auto add = [&](absl::string_view record_key, const Message& body) {
      state.records.Add(Seal(numbers_.Wrap(channel, record_key, body), ++state.last_sequence));
    };
    for (bool has_more = CarriesRecords(channel); has_more;
         has_more = restate_(state.views, channel, key, state.position, add)) {
      if (!slice.TakeStep()) return false;
    }
  }
  // If it has fallen behind again meanwhile, its next poll begins anew.
  if (!subscriber.has_missed_records) {
    subscriber.record_limit = kRecordBytes + state.records.bytes();
    for (const auto& later : subscriber.records.messages()) state.records.Add(later);
    subscriber.records = std::move(state.records);
  }
  subscriber.restatement.reset();
  env_.runner.WhenStored(guard_.Wrap([this, name] {
    const auto stored = subscribers_.find(name);
    if (stored != subscribers_.end()) AnswerSoon(stored->second, prompt_);
  }));
  return true;
}

void Publisher::Poll(const PollCall& call) {
  const wire::GcsSubscriberPollRequest& request = call->request;
  const absl::Status status = ReadId(kSubscriberId, request.subscriber_id()).status();
  if (!status.ok()) return call->Finish(status);
  const bool is_known = subscribers_.contains({request.subscriber_id(), call->method().service()});
  Subscriber& subscriber = Hear(*call, request.subscriber_id());
  if (request.publisher_id() == id_) {
    if (!is_known) subscriber.forgotten = true;
    subscriber.records.DropThrough(request.max_processed_sequence_id());
    subscriber.messages.DropThrough(request.max_processed_sequence_id());
  }
  Answer(subscriber, /*with_messages=*/false);
  subscriber.poll = call;
  call->OnCancel([&subscriber] { subscriber.poll = nullptr; });
  if (subscriber.has_missed_records || !subscriber.records.empty() || !subscriber.messages.empty())
    AnswerSoon(subscriber, subscriber.has_prompt_news ? prompt_ : paced_);
}

void Publisher::AnswerSoon(Subscriber& subscriber, Ready& ready) {
  if (&ready == &prompt_) subscriber.has_prompt_news = true;
  if (!subscriber.poll || subscriber.ready == &ready || subscriber.ready == &prompt_) return;
  subscriber.ready = &ready;
  if (ready.names.empty()) ready.task.Wake();
  ready.names.push_back(subscriber.name);
}

bool Publisher::AnswerSome(Ready& ready, TimeSlice& slice) {
  for (; !ready.names.empty() && slice.TakeStep(); ready.names.pop_front()) {
    const auto found = subscribers_.find(ready.names.front());
    if (found == subscribers_.end() || found->second.ready != &ready) continue;
    Subscriber& subscriber = found->second;
    subscriber.ready = nullptr;
    if (!subscriber.poll || subscriber.restatement) continue;
    if (subscriber.has_missed_records) {
      BeginRestating(subscriber);
    } else if ((!subscriber.records.empty() || !subscriber.messages.empty()) &&
               subscriber.restated_at <= env_.durable.durable()) {
      Answer(subscriber, /*with_messages=*/true);
    }
  }
  return ready.names.empty();
}

void Publisher::Answer(Subscriber& subscriber, bool with_messages) {
  if (!subscriber.poll) return;
  wire::GcsSubscriberPollReply header;
  header.set_publisher_id(id_);
  std::string reply = header.SerializeAsString();
  const size_t max_bytes = std::min<size_t>(kReplyBytes, config_.max_message_bytes);
  auto record = subscriber.records.messages().begin();
  auto message = subscriber.messages.messages().begin();
  for (uint64_t count = 0; with_messages && (count == 0 || count < config_.messages_per_poll);
       ++count) {
    const bool has_record = record != subscriber.records.messages().end();
    const bool has_message = message != subscriber.messages.messages().end();
    if (!has_record && !has_message) break;
    const bool record_is_next =
        has_record && (!has_message || (*record)->sequence < (*message)->sequence);
    const EncodedMessage& encoded = record_is_next ? **record++ : **message++;
    if (count > 0 && reply.size() + encoded.bytes.size() > max_bytes) break;
    reply += encoded.bytes;
  }
  if (record == subscriber.records.messages().end() &&
      message == subscriber.messages.messages().end())
    subscriber.has_prompt_news = false;
  subscriber.last_heard = env_.loop.Monotonic();
  std::exchange(subscriber.poll, nullptr)->FinishEncoded(std::move(reply));
}

void Publisher::CheckSilence() {
  const absl::Duration now = env_.loop.Monotonic();
  std::vector<Name> unwanted;
  std::vector<std::pair<absl::Duration, const Name*>> dormant;
  for (auto& [name, subscriber] : subscribers_) {
    const absl::Duration silence = now - subscriber.last_heard;
    if (subscriber.forgotten && subscriber.poll && silence >= kCommandLag) {
      std::exchange(subscriber.poll, nullptr)
          ->Finish(Invalid("this subscriber was silent for too long; subscribe again"));
    } else if (silence < config_.subscriber_timeout) {
      continue;
    } else if (subscriber.poll) {
      if (!subscriber.forgotten) Answer(subscriber, /*with_messages=*/false);
    } else if (subscriber.topics.empty()) {
      unwanted.push_back(name);
    } else {
      subscriber.dormant = true;
      subscriber.has_missed_records |= !subscriber.records.empty() || subscriber.restatement;
      subscriber.records = subscriber.messages = {};
      dormant.emplace_back(silence, &name);
    }
  }
  std::ranges::sort(dormant);
  for (size_t i = kMaxDormant; i < dormant.size(); ++i) unwanted.push_back(*dormant[i].second);
  for (const Name& name : unwanted) Remove(name);
  if (subscribers_.empty()) return;
  check_.FireWithin(std::clamp(config_.subscriber_timeout, absl::Milliseconds(20), kCommandLag) /
                    2);
}

}  // namespace gcs::ray
