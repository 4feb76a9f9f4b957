#include "client/internal/delivery.h"

#include <iterator>

#include "client/internal/fork.h"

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
  Schedule();
}

void Delivery::Push(Item item) {
  if (IsForked()) return item.completion(item.status, item.reply);
  std::vector<Item> items;
  items.push_back(std::move(item));
  Push(items);
}

// Each batch is posted anew, so that the executor's other work gets its turn. If the executor runs
// work inline, that would recurse, so the outermost call goes round again instead.
void Delivery::Schedule() {
  thread_local const Delivery* reposting = nullptr;
  const auto self = shared_from_this();
  executor_->Post([self] {
    if (std::exchange(reposting, nullptr) == self.get()) return;
    while (self->RunBatch()) {
      reposting = self.get();
      self->Schedule();
      if (std::exchange(reposting, nullptr) != nullptr) return;
    }
  });
}

bool Delivery::RunBatch() {
  {
    const Lock lock(mutex_);
    running_.swap(queue_);
  }
  {
    const CallbackScope scope;
    for (Item& item : running_) std::exchange(item.completion, nullptr)(item.status, item.reply);
    running_.clear();
  }
  const Lock lock(mutex_);
  draining_ = !queue_.empty();
  if (!draining_) mutex_.Notify();
  return draining_;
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

bool Gate::is_open() {
  const Lock lock(mutex_);
  return !closed_;
}

void Gate::Close() {
  if (IsForked()) return;
  Gate* const own = Current();
  if (own != nullptr) {
    const Lock lock(own->mutex_);
    own->occupant_closes_ = true;
    own->mutex_.Notify();
  }
  const Lock lock(mutex_);
  closed_ = true;
  while (occupied_ && (own == nullptr || !occupant_closes_)) mutex_.Wait();
}

}  // namespace gcs::client
