#pragma once

#include <array>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "base/async/later.h"
#include "gcs/v1/job.pb.h"
#include "gcs/v1/task.pb.h"
#include "ray/events.pb.h"
#include "ray/task_events.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"
#include "server/ray/telemetry/recent_keys.h"

namespace gcs::ray {

// Merges what owners and executors report about each attempt of a task into the core's soft table
// of task events. An attempt is shown whole or not at all: once a part of it is lost, the rest is
// dropped too, and counted. It belongs to the loop.
class TaskEventService {
 public:
  struct Loss {
    int64_t attempts = 0;
    int64_t spans = 0;
  };

  explicit TaskEventService(const Shared& shared);

  // The first two fail, after a while, the attempts that were left unfinished.
  void OnWorkerEnded(const state::Row& row);
  void OnJobEnded(const v1::Job& job);
  // As those, for the attempts that have come back from a history after their worker or job ended.
  void OnAttemptsRestored();
  void OnJobDropped(const std::string& job_id) { by_job_.erase(job_id); }
  void OnAttemptAdded() { ++stored_; }
  void OnAttemptDropped(const state::Row& row);

  // For one job, or for all with an empty id.
  Loss LossOf(const std::string& job_id) const;

  // How many first attempts of this type there have been.
  uint64_t Count(wire::TaskType type) const { return counts_[type]; }
  // How many reports of attempts have come, and how many attempts are kept.
  uint64_t reported() const { return reported_; }
  uint64_t stored() const { return stored_; }

 private:
  struct JobLoss : Loss {
    // The job ended a while ago, so no more reports are expected.
    bool closed = false;
  };

  // They are no rules of their own, so that they may use up the request.
  void AddData(const CallPtr<wire::AddTaskEventDataRequest, wire::AddTaskEventDataReply>& call);
  void AddEvents(const CallPtr<wire::events::AddEventsRequest, wire::events::AddEventsReply>& call);

  // Takes in a report of so many parts, in slices, and then finishes its call.
  void TakeIn(const std::shared_ptr<AnyCall>& call, int parts,
              std::function<void(state::Transaction&, int part)> take);

  // These two skip what has a malformed id.
  void Add(state::Transaction& soft, wire::TaskEvents& news);
  void Drop(state::Transaction& soft, const wire::TaskAttempt& attempt);

  void RecordLoss(const std::string& job_id, absl::string_view key);
  void RecordLostSpans(const std::string& job_id, int count);
  // Null for a job that is not known.
  JobLoss* Ledger(const std::string& job_id);

  void FailUnfinished(const state::Selector& selector, int64_t time_ms, const std::string& why);

  const Shared shared_;
  Loss total_;
  absl::flat_hash_map<std::string, JobLoss> by_job_;
  // The keys of lost attempts, of all jobs together.
  RecentKeys lost_;
  std::array<uint64_t, wire::TaskType_ARRAYSIZE> counts_{};
  uint64_t reported_ = 0;
  uint64_t stored_ = 0;
  v1::TaskEvents attempt_;  // Reused, to save allocations.
  SlicedQueue reports_;
  SlicedQueue failures_;
  Later later_;
};

}  // namespace gcs::ray
