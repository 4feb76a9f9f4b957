#pragma once

#include <memory>

#include "absl/time/time.h"

namespace gcs {

namespace v1 {
class Fence;
class Instant;
}  // namespace v1

// Include the header of each one that you use, such as gcs/accessors/task_info_accessor.h.
class ActorInfoAccessor;
class AdminAccessor;
class ChannelAccessor;
class ErrorInfoAccessor;
class JobInfoAccessor;
class KeyValueAccessor;
class NodeHandler;
class NodeInfoAccessor;
class ObjectInfoAccessor;
class PlacementGroupInfoAccessor;
class TaskInfoAccessor;
class WorkerInfoAccessor;

// All of a control store, as applications see it. The accessors last as long as this does.
class Accessors {
 public:
  virtual ~Accessors() = default;

  virtual ActorInfoAccessor& Actors() = 0;
  virtual AdminAccessor& Admin() = 0;
  virtual ChannelAccessor& Channels() = 0;
  virtual ErrorInfoAccessor& Errors() = 0;
  virtual JobInfoAccessor& Jobs() = 0;
  virtual KeyValueAccessor& Kv() = 0;
  virtual NodeInfoAccessor& Nodes() = 0;
  virtual ObjectInfoAccessor& Objects() = 0;
  virtual PlacementGroupInfoAccessor& PlacementGroups() = 0;
  virtual TaskInfoAccessor& Tasks() = 0;
  virtual WorkerInfoAccessor& Workers() = 0;

  // The same client, with another deadline for each call. Destroying the result ends nothing.
  virtual std::unique_ptr<Accessors> WithTimeout(absl::Duration timeout) = 0;
  // The same client, whose every write and message fails with FAILED_PRECONDITION once the fence no
  // longer holds. A FencedLock or an Election gives one. Null from an implementation that has none.
  virtual std::unique_ptr<Accessors> WithFence(const v1::Fence& /*fence*/) { return nullptr; }
  // The same client, whose reads show the cluster as it was at that instant of the server's
  // history. Its writes and subscriptions fail. Null from an implementation that has no history.
  virtual std::unique_ptr<Accessors> At(const v1::Instant& /*instant*/) { return nullptr; }
};

}  // namespace gcs
