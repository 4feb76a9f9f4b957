#pragma once

#include <memory>

#include "server/engine/stats.h"

namespace gcs::rpc {

// Owns a feed, and keeps it listed in the server's status for as long as it exists. It belongs to
// the loop, and `client` must outlive it.
class Subscription {
 public:
  Subscription(control::Stats& stats, absl::string_view client, std::unique_ptr<state::Feed> feed,
               Work on_wake)
      : stats_(stats),
        feed_(std::move(feed)),
        listing_(stats.subscribers.insert(stats.subscribers.end(), {client, feed_.get()})) {
    feed_->OnWake(std::move(on_wake));
  }
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { stats_.subscribers.erase(listing_); }

  state::Feed& feed() { return *feed_; }

 private:
  control::Stats& stats_;
  const std::unique_ptr<state::Feed> feed_;
  const std::list<control::Stats::Subscriber>::iterator listing_;
};

}  // namespace gcs::rpc
