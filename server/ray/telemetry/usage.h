#pragma once

#include <map>
#include <string>

#include "server/ray/telemetry/task_events.h"

namespace gcs::ray {

// Keeps the counters that Ray's usage report takes from keys. They count from the server's start.
class Usage {
 public:
  Usage(const Shared& shared, const TaskEventService& tasks);

 private:
  void Write();

  const Shared shared_;
  const TaskEventService& tasks_;
  std::map<std::string, uint64_t> counts_;
  std::map<std::string, uint64_t> written_;
  Timer write_;
};

}  // namespace gcs::ray
