#pragma once

#include <functional>
#include <set>
#include <string>

#include "base/async/event_loop.h"
#include "storage/batch.h"

namespace gcs::control {

// The ids of the records that a driver has to look at. It hands out the oldest first, so that none
// starves, and only so many in one turn of the loop, so that requests are not held up.
class WorkQueue {
 public:
  // When the record began to wait, and its id.
  using Item = std::pair<Revision, std::string>;

  WorkQueue(EventLoop& loop, int per_run, std::function<void(const std::string& id)> take)
      : per_run_(per_run), take_(std::move(take)), run_(loop, [this] { Run(); }) {}

  // Until then they only collect.
  void Start() {
    has_started_ = true;
    run_.FireSoon();
  }
  bool has_started() const { return has_started_; }

  void Add(const Item& item) {
    parked_.erase(item);
    due_.insert(item);
    run_.FireSoon();
  }
  void Remove(const Item& item) {
    parked_.erase(item);
    due_.erase(item);
  }

  // For a record that has found no room. It keeps its place.
  void Park(const Item& item) { parked_.insert(item); }
  void Unpark() {
    due_.merge(parked_);
    parked_.clear();
    run_.FireSoon();
  }
  size_t parked() const { return parked_.size(); }

 private:
  void Run() {
    if (!has_started_) return;
    for (int i = 0; i < per_run_ && !due_.empty(); ++i)
      take_(due_.extract(due_.begin()).value().second);
    if (!due_.empty()) run_.FireSoon();
  }

  const int per_run_;
  const std::function<void(const std::string&)> take_;
  bool has_started_ = false;
  std::set<Item> due_;
  std::set<Item> parked_;
  Timer run_;
};

}  // namespace gcs::control
