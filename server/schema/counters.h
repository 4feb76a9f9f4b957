#pragma once

#include "gcs/stored/stored.pb.h"
#include "server/schema/schema.h"
#include "server/state/transaction.h"

namespace gcs::control {

inline constexpr state::Table<stored::Counter> kCounters{kCountersTable, "counters", kNotWatchable};

// Zero if it was never written.
inline uint64_t ReadCounter(state::Transaction& txn, absl::string_view name) {
  return txn.Get(kCounters, name).value_or(stored::Counter()).value();
}

inline void WriteCounter(state::Transaction& txn, absl::string_view name, uint64_t value) {
  stored::Counter counter;
  counter.set_value(value);
  txn.Put(kCounters, name, counter);
}

}  // namespace gcs::control
