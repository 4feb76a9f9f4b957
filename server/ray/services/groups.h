#pragma once

#include "ray/group.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Ray's methods for placement groups. They only read and change records, and the core's scheduler
// places the groups. It belongs to the loop.
class GroupService {
 public:
  explicit GroupService(const Shared& shared);

  // Answers those who wait for this group, if it is ready or removed.
  void AnswerWaiters(const state::Row& row);

 private:
  using WaitCall =
      CallPtr<wire::WaitPlacementGroupUntilReadyRequest, wire::WaitPlacementGroupUntilReadyReply>;

  absl::Status Create(control::Context& context, const wire::CreatePlacementGroupRequest& request,
                      wire::CreatePlacementGroupReply& reply) const;
  absl::Status Get(control::Context& context, const wire::GetPlacementGroupRequest& request,
                   wire::GetPlacementGroupReply& reply) const;
  absl::Status GetByName(control::Context& context,
                         const wire::GetNamedPlacementGroupRequest& request,
                         wire::GetNamedPlacementGroupReply& reply) const;
  absl::Status GetAll(control::Context& context, const wire::GetAllPlacementGroupRequest& request,
                      wire::GetAllPlacementGroupReply& reply) const;
  void Wait(const WaitCall& call);

  const Shared shared_;
  Waiters<WaitCall> waiters_;
};

}  // namespace gcs::ray
