#pragma once

#include <map>
#include <string>

#include "gcs/v1/worker.pb.h"
#include "server/ray/telemetry/task_events.h"

namespace gcs::ray {

// Keeps the counters that Ray's usage report takes from keys. They count from the server's start.
// It belongs to the loop, and has one write under way at a time.
class Usage {
 public:
  Usage(const Shared& shared, const TaskEventService& tasks);

  void OnActor(const state::Change& actor);
  void OnGroup(const state::Change& group);
  void OnWorkerEnded(const v1::Worker& worker);

 private:
  void Write();

  const Shared shared_;
  const TaskEventService& tasks_;
  std::map<std::string, uint64_t> counts_ = {{"actor_num_created", 0}, {"pg_num_created", 0}};
  std::map<std::string, uint64_t> written_;
  bool is_writing_ = false;
  Timer write_;
};

}  // namespace gcs::ray
