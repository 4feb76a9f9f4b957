#pragma once

#include <vector>

#include "server/engine/context.h"
#include "server/engine/stats.h"
#include "server/engine/tables.h"
#include "server/schema/schema.h"

namespace gcs::control {

// Retention: it keeps each table's finished rows within the limits in the options, and drops those
// that ended first. Its counts are derived from the rows, so they survive a restart. It belongs to
// the loop.
class Evictor {
 public:
  // Create it before the database is recovered. `on_excess` is called when a limit is passed.
  Evictor(Tables& tables, const Options& options, Stats& stats, std::function<void()> on_excess);

  // For the soft tables, or for the durable ones.
  bool HasWork(bool soft) const;
  // Rows then come faster than time slices can drop them.
  bool IsFarBehind(bool soft) const;
  void Step(Context& context, bool soft);

 private:
  struct RetentionBucket {
    bool Exceeds(uint64_t fewer_rows = 0, uint64_t fewer_bytes = 0) const {
      return rows - fewer_rows > limit.rows || bytes - fewer_bytes > limit.bytes;
    }

    bool Holds(const state::Row& row) const {
      return row.HasIndexKeyStartingWith(state::IndexPrefix(order));
    }

    const state::TableSpec* table;
    Retention limit;
    bool soft = false;
    state::Index order = kEnded;
    uint64_t rows = 0;
    uint64_t bytes = 0;
  };

  Stats& stats_;
  std::vector<RetentionBucket> buckets_;
};

}  // namespace gcs::control
