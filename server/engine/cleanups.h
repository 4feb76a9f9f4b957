#pragma once

#include "server/engine/context.h"
#include "server/schema/bookkeeping.h"

// What follows from a death or a deletion can be too much for one transaction. So that one commits
// a marker, and the Janitor works through the rest, also after a crash.
namespace gcs::control {

inline void StartCleanup(Context& context, Cleanup kind, absl::string_view subject) {
  context.txn.PutBytes(kCleanups, MarkerKey(kind, subject), "");
}

// An id may be used again once its record is dropped, but not while the clean-up would hit it.
inline absl::Status AwaitCleanup(Context& context, Cleanup kind, absl::string_view subject) {
  return context.txn.Find(kCleanups, MarkerKey(kind, subject)) ? context.Wait() : absl::OkStatus();
}

}  // namespace gcs::control
