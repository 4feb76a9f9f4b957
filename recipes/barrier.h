#pragma once

#include <string>

#include "../accessors/key_value_accessor.h"

namespace gcs {

struct BarrierOptions {
  // Each member puts the key NAME/MEMBER in this namespace.
  std::string name_space;
  std::string name;
  // Without a slash. One that comes again, as after a restart, counts once.
  std::string member;
  size_t members = 0;
  // The keys stay, so that a slow member still passes. Delete them by their prefix, or name a job
  // with which they are to go.
  std::string job_id{};
};

// Runs `on_open` once: when so many members have arrived, or with an error. That may take any time.
// End the subscription to stop waiting; the member still counts.
Subscription AsyncAwaitBarrier(KeyValueAccessor& kv, const BarrierOptions& options,
                               StatusCallback on_open);

}  // namespace gcs
