#pragma once

#include <functional>
#include <list>
#include <utility>

#include "base/executor.h"

namespace gcs {

// Keeps something going, such as a subscription or a call, until it is destroyed.
class [[nodiscard]] Handle {
 public:
  Handle() = default;
  explicit Handle(Work end) : end_(std::move(end)) {}
  Handle(Handle&& other) noexcept : end_(std::exchange(other.end_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(end_, other.end_);
    return *this;
  }
  ~Handle() {
    if (end_) end_();
  }

 private:
  Work end_;
};

// Tells its subscribers of something, in the order in which they subscribed. It is for one thread,
// and must outlive the handles. No subscription may end while it is emitting.
template <typename What>
class Event {
 public:
  using Subscriber = std::function<void(const What&)>;

  Handle Subscribe(Subscriber subscriber) {
    const auto at = subscribers_.insert(subscribers_.end(), std::move(subscriber));
    return Handle([this, at] { subscribers_.erase(at); });
  }
  void Emit(const What& what) const {
    for (const Subscriber& subscriber : subscribers_) subscriber(what);
  }

 private:
  std::list<Subscriber> subscribers_;
};

}  // namespace gcs
