#pragma once

#include "server/scheduler/scheduler.h"

namespace gcs::ray {
class Front;
}

namespace gcs {

// These subscribe the server's parts to the changes of records, until the handles are destroyed.

// Call it before the tables are loaded.
std::vector<Handle> WireScheduler(control::RecordEvents& events, state::Database& soft,
                                  control::Scheduler& scheduler);
// Call it when the server has come to lead. It first shows the front the records that exist.
std::vector<Handle> WireRay(control::RecordEvents& events, const state::Database& durable,
                            ray::Front& front);

}  // namespace gcs
