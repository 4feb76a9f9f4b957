#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "base/async/event.h"
#include "base/limits.h"
#include "base/random.h"
#include "server/state/feed.h"

namespace gcs::v1 {
class JobError;
}

namespace gcs::control {

// Publish and subscribe for what is not stored, such as logs and errors. Each topic keeps its
// latest messages in memory. They are numbered within their topic, so a subscriber that falls
// behind, or comes back too late, learns how many it missed. It belongs to the loop, and must
// outlive its feeds.
class MessageBus {
 public:
  // Past the first, a topic drops its oldest messages. Past the second, the quietest topics do.
  static constexpr size_t kTopicBytes = 8 * kMiB;
  static constexpr size_t kTotalBytes = 64 * kMiB;

  explicit MessageBus(Random& random);
  ~MessageBus();

  void Publish(const std::string& topic, absl::string_view message);
  // To each topic that exists and whose name starts with `prefix`.
  void Broadcast(const std::string& prefix, absl::string_view message);

  // Without a cursor, the feed starts with the next message.
  std::unique_ptr<state::Feed> Watch(const std::string& topic, const v1::Cursor* resume_from);

  size_t bytes() const { return bytes_; }

  // Each error that is published, for the server's own use.
  Event<v1::JobError> errors;

 private:
  struct Topic;
  class TopicFeed;

  Topic& Open(const std::string& name);
  void Append(Topic& topic, absl::string_view message);
  void DropOldest(Topic& topic);
  void MarkUsed(Topic& topic);
  void Trim();

  Random& random_;
  std::map<std::string, std::unique_ptr<Topic>> topics_;
  // The topics that have something to give up, least recently used first. Only these are charged.
  std::list<Topic*> by_use_;
  size_t bytes_ = 0;
};

}  // namespace gcs::control
