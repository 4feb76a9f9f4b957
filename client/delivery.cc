#include "client/delivery.h"

#include <iterator>

namespace gcs::client {

void Delivery::Push(std::vector<Item>& items) {
  {
    const Lock lock(mutex_);
    if (queue_.empty()) {
      queue_.swap(items);
    } else {
      std::ranges::move(items, std::back_inserter(queue_));
      items.clear();
    }
    if (queue_.empty() || std::exchange(draining_, true)) return;
  }
  const auto self = shared_from_this();
  executor_->Post([self] { self->Drain(); });
}

void Delivery::Push(Item item) {
  std::vector<Item> items;
  items.push_back(std::move(item));
  Push(items);
}

void Delivery::Drain() {
  const CallbackScope scope;
  std::vector<Item> taken;
  {
    const Lock lock(mutex_);
    taken.swap(queue_);
  }
  while (!taken.empty()) {
    for (Item& item : taken) std::exchange(item.completion, nullptr)(item.status, item.reply);
    taken.clear();
    const Lock lock(mutex_);
    taken.swap(queue_);
    draining_ = !taken.empty();
  }
  mutex_.Notify();
}

void Delivery::WaitUntilIdle() {
  const Lock lock(mutex_);
  while (draining_) mutex_.Wait();
}

Gate*& Gate::Current() {
  thread_local Gate* current = nullptr;
  return current;
}

bool Gate::Enter() {
  const Lock lock(mutex_);
  occupied_ = !closed_;
  return occupied_;
}

void Gate::Leave() {
  const Lock lock(mutex_);
  occupied_ = occupant_closes_ = false;
  if (closed_) mutex_.Notify();
}

void Gate::Close() {
  Gate* const own = Current();
  if (own != nullptr) {
    const Lock lock(own->mutex_);
    own->occupant_closes_ = true;
    own->mutex_.Notify();
  }
  const Lock lock(mutex_);
  closed_ = true;
  while (occupied_ && !(own != nullptr && occupant_closes_)) mutex_.Wait();
}

}  // namespace gcs::client
