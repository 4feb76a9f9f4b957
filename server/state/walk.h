#pragma once

#include <string>

#include "base/async/sliced_task.h"
#include "server/state/transaction.h"

namespace gcs::state {

// Goes through the rows that a selector picks, a slice at a time. It holds only a position, so the
// table may change between any two rows. A row that stays in the selection is visited exactly once.
class Walk {
 public:
  explicit Walk(Selector selector) : selector_(std::move(selector)) {}

  // Goes on until the slice is over or the transaction is full, and returns whether it has reached
  // the end. `visit` may write.
  bool Resume(TimeSlice& slice, Transaction& txn, absl::FunctionRef<void(const Row&)> visit) {
    while (!txn.full() && slice.TakeStep()) {
      const Row row = txn.Peek(*selector_.table).Next(selector_, position_);
      if (!row) return true;
      if (selector_.Matches(row)) visit(row);
    }
    return false;
  }

 private:
  Selector selector_;
  std::string position_;
};

}  // namespace gcs::state
