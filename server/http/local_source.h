#pragma once

#include "explain/source.h"
#include "server/http/loop_inspector.h"

namespace gcs::http {

// The records for an explanation, from this server's own rules. Each page is one look.
class LocalSource final : public explain::Source {
 public:
  LocalSource(LoopInspector& inspector, When when, absl::Time now)
      : inspector_(inspector), when_(std::move(when)), now_(now) {}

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
  template <typename Reply, typename Request>
  absl::StatusOr<Reply> Read(const Request& request);
  template <typename Reply, typename Request>
  absl::Status ReadPages(Request request, absl::FunctionRef<void(const Reply&)> visit);
  template <typename Reply, typename Request>
  Reasons ReadReasons(const Request& request);

  LoopInspector& inspector_;
  const When when_;
  const absl::Time now_;
};

}  // namespace gcs::http
