#pragma once

#include <memory>

#include "accessors/accessors.h"
#include "client/internal/stub.h"

// The accessors, as calls to a server.
namespace gcs::client {

// They are shared pointers only so that the types may be incomplete.
std::shared_ptr<ActorInfoAccessor> MakeActors(const Stub& stub);
std::shared_ptr<AdminAccessor> MakeAdmin(const Stub& stub);
std::shared_ptr<ChannelAccessor> MakeChannels(const Stub& stub);
std::shared_ptr<ErrorInfoAccessor> MakeErrors(const Stub& stub);
std::shared_ptr<PlacementGroupInfoAccessor> MakeGroups(const Stub& stub);
std::shared_ptr<JobInfoAccessor> MakeJobs(const Stub& stub);
std::shared_ptr<KeyValueAccessor> MakeKeys(const Stub& stub);
std::shared_ptr<NodeInfoAccessor> MakeNodes(const Stub& stub);
std::shared_ptr<ObjectInfoAccessor> MakeObjects(const Stub& stub);
std::shared_ptr<TaskInfoAccessor> MakeTasks(const Stub& stub);
std::shared_ptr<WorkerInfoAccessor> MakeWorkers(const Stub& stub);

// As NodeInfoAccessor::AsyncServe.
Subscription ServeCommands(const Stub& stub, std::string node_id,
                           std::shared_ptr<NodeHandler> handler, StatusCallback done);

// `Base` is Accessors, or an interface that extends it.
template <typename Base = Accessors>
class RemoteAccessors : public Base {
 public:
  explicit RemoteAccessors(Stub stub) : stub_(std::move(stub)) {}

  ActorInfoAccessor& Actors() override { return *actors_; }
  AdminAccessor& Admin() override { return *admin_; }
  ChannelAccessor& Channels() override { return *channels_; }
  ErrorInfoAccessor& Errors() override { return *errors_; }
  JobInfoAccessor& Jobs() override { return *jobs_; }
  KeyValueAccessor& Kv() override { return *keys_; }
  NodeInfoAccessor& Nodes() override { return *nodes_; }
  ObjectInfoAccessor& Objects() override { return *objects_; }
  PlacementGroupInfoAccessor& PlacementGroups() override { return *groups_; }
  TaskInfoAccessor& Tasks() override { return *tasks_; }
  WorkerInfoAccessor& Workers() override { return *workers_; }

  std::unique_ptr<Accessors> WithTimeout(absl::Duration timeout) override {
    return std::make_unique<RemoteAccessors<>>(stub_.WithTimeout(timeout));
  }
  std::unique_ptr<Accessors> WithFence(const v1::Fence& fence) override {
    return std::make_unique<RemoteAccessors<>>(stub_.WithFence(fence));
  }
  std::unique_ptr<Accessors> At(const v1::Instant& instant) override {
    return std::make_unique<RemoteAccessors<>>(stub_.At(instant));
  }

 private:
  const Stub stub_;
  const std::shared_ptr<ActorInfoAccessor> actors_ = MakeActors(stub_);
  const std::shared_ptr<AdminAccessor> admin_ = MakeAdmin(stub_);
  const std::shared_ptr<ChannelAccessor> channels_ = MakeChannels(stub_);
  const std::shared_ptr<ErrorInfoAccessor> errors_ = MakeErrors(stub_);
  const std::shared_ptr<PlacementGroupInfoAccessor> groups_ = MakeGroups(stub_);
  const std::shared_ptr<JobInfoAccessor> jobs_ = MakeJobs(stub_);
  const std::shared_ptr<KeyValueAccessor> keys_ = MakeKeys(stub_);
  const std::shared_ptr<NodeInfoAccessor> nodes_ = MakeNodes(stub_);
  const std::shared_ptr<ObjectInfoAccessor> objects_ = MakeObjects(stub_);
  const std::shared_ptr<TaskInfoAccessor> tasks_ = MakeTasks(stub_);
  const std::shared_ptr<WorkerInfoAccessor> workers_ = MakeWorkers(stub_);
};

}  // namespace gcs::client
