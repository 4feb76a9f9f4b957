#pragma once

#include <map>

#include "explain/source.h"
#include "gcs/v1/job.pb.h"
#include "proto/json.h"

namespace gcs::explain {

// How long a task waited to be run, and how long it ran. What has not ended counts up to `now`.
struct Timing {
  static Timing Of(const v1::Task& task, absl::Time now);
  static Timing Of(const v1::TaskEvents& attempt, absl::Time now);

  absl::Duration waited;
  absl::Duration ran;
};

// Adds `waited_ms` and `ran_ms` to an object.
Json WithTiming(Json json, const Timing& timing);

// Where a job's time went, by its durable tasks and by the events of its others.
class JobSummary {
 public:
  static absl::StatusOr<JobSummary> Of(Source& source, const v1::Job& job);

  std::vector<std::string> Lines() const;
  Json ToJson() const;

 private:
  struct Attempt {
    std::string task_id;
    uint64_t number;
    std::string name;
    v1::TaskState state;
    Timing timing;
    std::string error;
  };
  struct Total {
    std::string name{};
    uint64_t attempts = 0;
    Timing timing{};
  };

  void Add(Attempt attempt);
  // The names that took the longest.
  std::vector<Total> LargestTotals() const;

  // Each task counts once, by its last attempt.
  std::map<v1::TaskState, uint64_t> states_;
  uint64_t tasks_ = 0;
  Total all_;
  std::map<std::string, Total> by_name_;
  std::vector<Attempt> slowest_;
  std::vector<Attempt> failed_;
  uint64_t failures_ = 0;
  uint64_t dropped_ = 0;
};

}  // namespace gcs::explain
