#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gcs/v1/actor.pb.h"
#include "gcs/v1/group.pb.h"
#include "gcs/v1/node.pb.h"
#include "gcs/v1/task.pb.h"

namespace gcs::explain {

// The records from which an explanation is made, of now or of a past instant. Each method is the
// read of gcs.v1 with that name, and blocks.
class Source {
 public:
  template <typename Record>
  using Visitor = absl::FunctionRef<void(const Record&)>;
  using Reasons = absl::StatusOr<std::vector<v1::WaitReason>>;

  virtual ~Source() = default;

  // What ages are counted from.
  virtual absl::Time Now() = 0;

  virtual absl::StatusOr<v1::Actor> GetActor(const std::string& id) = 0;
  virtual absl::StatusOr<v1::PlacementGroup> GetGroup(const std::string& id) = 0;
  virtual absl::StatusOr<v1::NodeResources> GetResources(const std::string& node_id) = 0;

  virtual absl::Status ListActors(const v1::ActorFilter& filter, Visitor<v1::Actor> visit) = 0;
  virtual absl::Status ListTasks(const std::string& job_id, Visitor<v1::Task> visit) = 0;
  // Of one task or of one job. Returns how many attempts of any job the server has dropped.
  virtual absl::StatusOr<uint64_t> ListAttempts(const std::string& task_id,
                                                const std::string& job_id,
                                                Visitor<v1::TaskEvents> visit) = 0;

  virtual Reasons ExplainActor(const std::string& id) = 0;
  virtual Reasons ExplainGroup(const std::string& id) = 0;
  virtual Reasons ExplainTask(const std::string& id, uint64_t attempt) = 0;
};

}  // namespace gcs::explain
