#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/async/sliced_task.h"
#include "storage/batch.h"

namespace gcs::control {

// The ids of the records that a driver has to look at. It hands out the oldest first, in slices of
// the loop. Those that found no room are parked, and looked at again in passes.
//
// Invariants: a pass ends before the next begins, so a record waits for two passes at most, and
// passes take about a tenth of the loop's time at most.
class WorkQueue {
 public:
  // When the record began to wait, and its id.
  using Item = std::pair<Revision, std::string>;

  struct Driver {
    std::function<void(const std::string& id)> take;
    // There may be new room, so what the driver has learnt of the nodes no longer holds.
    Work begin_pass;
  };

  // `name` is as for a SlicedTask.
  WorkQueue(EventLoop& loop, absl::string_view name, Driver driver);

  // Until then they only collect.
  void Start();
  bool has_started() const { return has_started_; }

  void Add(const Item& item);
  void Remove(const Item& item);

  // For a record that has found no room. It keeps its place.
  void Park(const Item& item) { parked_.insert(item); }
  // Asks for a pass.
  void Unpark();

 private:
  bool Run(TimeSlice& slice);
  void BeginPass();
  void EndPassIfDone();

  EventLoop& loop_;
  Driver driver_;
  bool has_started_ = false;
  std::set<Item> due_;
  std::set<Item> parked_;

  bool wants_pass_ = false;
  // While a pass is under way: its last item, and the time that it has taken.
  std::optional<Item> pass_end_;
  absl::Duration pass_cost_;
  absl::Duration next_pass_at_;
  Timer pass_;
  SlicedTask task_;
};

}  // namespace gcs::control
