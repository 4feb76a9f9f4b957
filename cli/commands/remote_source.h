#pragma once

#include "accessors/accessors.h"
#include "explain/source.h"

namespace gcs::cli {

// The records for an explanation, through the accessors.
class RemoteSource final : public explain::Source {
 public:
  RemoteSource(Accessors& store, absl::Time now) : store_(store), now_(now) {}

  absl::Time Now() override { return now_; }
  absl::StatusOr<v1::Actor> GetActor(const std::string& id) override;
  absl::StatusOr<v1::PlacementGroup> GetGroup(const std::string& id) override;
  absl::StatusOr<v1::NodeResources> GetResources(const std::string& node_id) override;
  absl::Status ListActors(const v1::ActorFilter& filter, Visitor<v1::Actor> visit) override;
  absl::Status ListTasks(const std::string& job_id, Visitor<v1::Task> visit) override;
  absl::StatusOr<uint64_t> ListAttempts(const std::string& task_id, const std::string& job_id,
                                        Visitor<v1::TaskEvents> visit) override;
  Reasons ExplainActor(const std::string& id) override;
  Reasons ExplainGroup(const std::string& id) override;
  Reasons ExplainTask(const std::string& id, uint64_t attempt) override;

 private:
  Accessors& store_;
  const absl::Time now_;
};

}  // namespace gcs::cli
