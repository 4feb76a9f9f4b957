#pragma once

#include <string>
#include <vector>

#include "callbacks.h"
#include "gcs/v1/group.pb.h"
#include "subscription.h"

namespace gcs {

// An empty field matches every group.
struct PlacementGroupFilter {
  std::string job_id{};
  std::string node_id{};
  v1::PlacementGroupState state = v1::PLACEMENT_GROUP_STATE_UNSPECIFIED;
};

// Bundles of resources that the server reserves, all or none, on the nodes that have a NodeHandler.
//
//   PENDING -> PREPARED -> CREATED -> RESCHEDULING -> PREPARED -> ...;  any -> REMOVED
//
// When a node dies, its bundles are placed again and the others stay.
class PlacementGroupInfoAccessor {
 public:
  virtual ~PlacementGroupInfoAccessor() = default;

  // Completes when the group is stored, before it is placed. ALREADY_EXISTS for a known id, or for
  // a name that is taken in the namespace.
  virtual void AsyncCreate(v1::PlacementGroup group, Callback<Revision> done) = 0;

  // Frees the name and the bundles, and destroys the actors in them. No error if it is removed.
  virtual void AsyncRemove(std::string group_id, Revision if_revision, Callback<Revision> done) = 0;
  void AsyncRemove(std::string group_id, Callback<Revision> done) {
    AsyncRemove(std::move(group_id), {}, std::move(done));
  }

  virtual void AsyncGet(std::string group_id, Callback<v1::PlacementGroup> done) = 0;
  virtual void AsyncGetByName(std::string name_space, std::string name,
                              Callback<v1::PlacementGroup> done) = 0;
  // Why its bundles have no nodes, for the first ten kinds of bundle.
  virtual void AsyncExplain(std::string /*group_id*/, Callback<std::vector<v1::WaitReason>> done) {
    NotImplemented("AsyncExplain", done);
  }
  virtual void AsyncList(PlacementGroupFilter filter, PageOptions page,
                         Callback<Page<v1::PlacementGroup>> done) = 0;

  // The group need not exist yet.
  virtual Subscription AsyncSubscribe(std::string group_id, SubscribeOptions options,
                                      ChangeCallback<v1::PlacementGroup> on_change,
                                      StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string group_id, ChangeCallback<v1::PlacementGroup> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(group_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(PlacementGroupFilter filter, SubscribeOptions options,
                                         ChangeCallback<v1::PlacementGroup> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(ChangeCallback<v1::PlacementGroup> on_change,
                                 StatusCallback done) {
    return AsyncSubscribeAll({}, {}, std::move(on_change), std::move(done));
  }

  // Runs `on_ready` once: when the group is CREATED, or with FAILED_PRECONDITION when it is
  // removed. That may take any time. End the subscription to give up.
  Subscription AsyncWaitUntilReady(std::string group_id, Callback<v1::PlacementGroup> on_ready);
};

}  // namespace gcs
