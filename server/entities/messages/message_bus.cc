#include "server/entities/messages/message_bus.h"

#include <deque>
#include <optional>

#include "absl/strings/match.h"
#include "base/bytes.h"

namespace gcs::control {
namespace {

constexpr size_t kTopicOverhead = kKiB;
constexpr size_t kMessageOverhead = 48;

}  // namespace

struct MessageBus::Topic {
  uint64_t end() const { return first + messages.size(); }

  void SetCursor(uint64_t number, v1::ChangeInfo& info) const {
    info.mutable_cursor()->set_history_id(history_id);
    info.mutable_cursor()->set_revision(number);
  }

  std::string name;
  uint64_t history_id;
  uint64_t first = 1;  // The number of messages.front().
  std::deque<std::string> messages;
  size_t bytes = 0;
  std::list<TopicFeed*> feeds;
  std::optional<std::list<Topic*>::iterator> use;
};

class MessageBus::TopicFeed final : public state::Feed {
 public:
  TopicFeed(MessageBus& bus, Topic& topic, const v1::Cursor* resume_from)
      : bus_(bus),
        topic_(topic),
        listing_(topic.feeds.insert(topic.feeds.end(), this)),
        next_(topic.end()) {
    if (resume_from == nullptr) return;
    lost_count_ = resume_from->history_id() != topic.history_id || resume_from->revision() == 0 ||
                  resume_from->revision() > topic.end();
    next_ = lost_count_ ? topic.first : resume_from->revision();
  }

  ~TopicFeed() override {
    topic_.feeds.erase(listing_);
    bus_.MarkUsed(topic_);
    bus_.Trim();
  }

  using Feed::Wake;

  Report report() const override { return {Printable(topic_.name), topic_.end() - next_, false}; }

 private:
  bool Emit(Sink sink) override {
    if (lost_count_ || next_ < topic_.first) {
      v1::ChangeInfo gap;
      gap.set_type(v1::CHANGE_TYPE_GAP);
      if (!lost_count_) gap.set_missed(topic_.first - next_);
      next_ = std::max(next_, topic_.first);
      topic_.SetCursor(next_, gap);
      lost_count_ = synced_ = false;
      if (!sink(state::EncodeChange(gap))) return true;
    }
    if (!std::exchange(synced_, true)) {
      v1::ChangeInfo synced;
      synced.set_type(v1::CHANGE_TYPE_SYNCED);
      topic_.SetCursor(next_, synced);
      if (!sink(state::EncodeChange(synced))) return true;
    }
    for (bool has_room = true; has_room && next_ < topic_.end(); ++next_) {
      has_room = sink(topic_.messages[next_ - topic_.first]);
    }
    return next_ < topic_.end();
  }

  MessageBus& bus_;
  Topic& topic_;
  const std::list<TopicFeed*>::iterator listing_;
  uint64_t next_;
  bool lost_count_ = false;  // The cursor is from a topic that has since been forgotten.
  bool synced_ = false;
};

MessageBus::MessageBus(Random& random) : random_(random) {}
MessageBus::~MessageBus() = default;

void MessageBus::Publish(const std::string& topic, absl::string_view message) {
  Append(Open(topic), message);
  Trim();
}

void MessageBus::Broadcast(const std::string& prefix, absl::string_view message) {
  auto at = topics_.lower_bound(prefix);
  while (at != topics_.end() && absl::StartsWith(at->first, prefix)) {
    const std::string name = at->first;
    Publish(name, message);
    at = topics_.upper_bound(name);
  }
}

std::unique_ptr<state::Feed> MessageBus::Watch(const std::string& topic,
                                               const v1::Cursor* resume_from) {
  return std::make_unique<TopicFeed>(*this, Open(topic), resume_from);
}

MessageBus::Topic& MessageBus::Open(const std::string& name) {
  std::unique_ptr<Topic>& topic = topics_[name];
  if (!topic) {
    topic = std::make_unique<Topic>(Topic{.name = name, .history_id = random_.Next()});
  }
  return *topic;
}

void MessageBus::Append(Topic& topic, absl::string_view message) {
  v1::ChangeInfo info;
  info.set_type(v1::CHANGE_TYPE_PUT);
  topic.SetCursor(topic.end() + 1, info);
  const size_t cost =
      kMessageOverhead + topic.messages.emplace_back(state::EncodeChange(info, message)).size();
  topic.bytes += cost;
  bytes_ += cost;
  while (topic.bytes > kTopicBytes) DropOldest(topic);
  MarkUsed(topic);
  for (TopicFeed* feed : topic.feeds) feed->Wake();
}

void MessageBus::DropOldest(Topic& topic) {
  const size_t cost = kMessageOverhead + topic.messages.front().size();
  topic.bytes -= cost;
  bytes_ -= cost;
  topic.messages.pop_front();
  ++topic.first;
}

void MessageBus::MarkUsed(Topic& topic) {
  if (topic.use) {
    by_use_.splice(by_use_.end(), by_use_, *topic.use);
  } else {
    topic.use = by_use_.insert(by_use_.end(), &topic);
    bytes_ += kTopicOverhead + topic.name.size();
  }
}

void MessageBus::Trim() {
  while (bytes_ > kTotalBytes && !by_use_.empty()) {
    Topic& topic = *by_use_.front();
    if (!topic.messages.empty()) {
      DropOldest(topic);
      continue;
    }
    by_use_.pop_front();
    topic.use.reset();
    bytes_ -= kTopicOverhead + topic.name.size();
    if (topic.feeds.empty()) topics_.erase(topics_.find(topic.name));
  }
}

}  // namespace gcs::control
