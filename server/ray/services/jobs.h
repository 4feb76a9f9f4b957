#pragma once

#include <deque>

#include "base/async/later.h"
#include "ray/job.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/countdown.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Ray's methods for jobs. A listing also asks each running driver whether it has tasks. It belongs
// to the loop.
class JobService {
 public:
  explicit JobService(const Shared& shared);

 private:
  using ListCall = CallPtr<wire::GetAllJobInfoRequest, wire::GetAllJobInfoReply>;
  using FinishCall = CallPtr<wire::MarkJobFinishedRequest, wire::MarkJobFinishedReply>;

  absl::Status Add(control::Context& context, const wire::AddJobRequest& request,
                   wire::AddJobReply& reply) const;
  void MarkFinished(const FinishCall& call);
  void GetAll(const ListCall& call);
  // Adds to the listed jobs, a few in each turn, what their keys and their drivers say.
  void Complete(const ListCall& call, int first, const std::shared_ptr<Countdown>& answers);
  void AskDriver(const ListCall& call, wire::JobTableData& job, const Countdown& answers);

  const Shared shared_;
  // The latest jobs that ended before they were added. A raylet sends AddJob again after
  // UNAVAILABLE, and the end may overtake that.
  std::deque<std::string> early_ends_;
  Later later_;
};

}  // namespace gcs::ray
