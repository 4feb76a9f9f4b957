#pragma once

#include "server/control/context.h"
#include "server/control/schema.h"

// What follows from a death or a deletion can be too much for one transaction. So that one commits
// a marker, and the Janitor works through the rest, also after a crash.
namespace gcs::control {

// Part of the stored format. A marker's key is this letter and the subject's id; it has no value.
enum class Cleanup : char {
  kActor = 'a',  // It has died or restarted.
  kPreemption = 'd',
  kGroup = 'g',
  kJob = 'j',
  kNode = 'n',
  kKeyPrefix = 'p',
  kRestoredJob = 'r',  // It has ended with its cluster, and its tasks stay as they are.
  kLargeValue = 'v',
  kWorker = 'w',
};

inline constexpr state::TableSpec kCleanups{kCleanupsTable, "cleanups", kNotWatchable, HasNoTerms};

inline std::string MarkerKey(Cleanup kind, absl::string_view subject) {
  return std::string(1, static_cast<char>(kind)).append(subject.data(), subject.size());
}

inline void StartCleanup(Context& context, Cleanup kind, absl::string_view subject) {
  context.txn.PutBytes(kCleanups, MarkerKey(kind, subject), "");
}

// An id may be used again once its record is dropped, but not while the clean-up would hit it.
inline absl::Status AwaitCleanup(Context& context, Cleanup kind, absl::string_view subject) {
  return context.txn.Find(kCleanups, MarkerKey(kind, subject)) ? context.Wait() : absl::OkStatus();
}

}  // namespace gcs::control
