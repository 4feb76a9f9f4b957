#pragma once

#include <memory>

#include "server/engine/world.h"

namespace gcs::rpc {

// Owns a feed, and keeps it listed in the server's status. `client` must outlive it.
class Subscription {
 public:
  Subscription(control::World& world, absl::string_view client, std::unique_ptr<state::Feed> feed,
               Work on_wake)
      : world_(world),
        feed_(std::move(feed)),
        listing_(world.subscribers.insert(world.subscribers.end(), {client, feed_.get()})) {
    feed_->OnWake(std::move(on_wake));
  }
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { world_.subscribers.erase(listing_); }

  state::Feed& feed() { return *feed_; }

 private:
  control::World& world_;
  const std::unique_ptr<state::Feed> feed_;
  const std::list<control::World::Subscriber>::iterator listing_;
};

}  // namespace gcs::rpc
