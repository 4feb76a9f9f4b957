#pragma once

#include "server/engine/environment.h"
#include "server/engine/receipts.h"
#include "server/maintenance/cascades.h"
#include "server/maintenance/evictor.h"

namespace gcs::control {

// Expiry and garbage collection: it ends what has passed its deadline, finishes cascades, and drops
// old finished records. It works only on the leader, in short turns of the loop between requests,
// and no faster than storage keeps up.
class Janitor {
 public:
  // Create it before the database is recovered.
  Janitor(const Environment& env, Tables& tables, Deadlines& deadlines, Stats& stats,
          Receipts& receipts);

  void Wake() { turn_.FireSoon(); }

 private:
  void TakeTurn();
  void ExpireDue(Context& context);

  bool HasDurableWork();

  const Environment env_;
  Deadlines& deadlines_;
  Receipts& receipts_;
  Timer turn_;
  Cascades cascades_;
  Evictor evictor_;
  // After writing, it waits for storage to get this far, which is one commit further.
  Revision resume_at_ = 0;
};

}  // namespace gcs::control
