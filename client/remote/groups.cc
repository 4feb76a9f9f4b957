#include "accessors/placement_group_info_accessor.h"
#include "client/remote/filter.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

using Group = v1::PlacementGroup;

class RemoteGroups final : public PlacementGroupInfoAccessor {
 public:
  explicit RemoteGroups(Stub stub) : stub_(std::move(stub)) {}

  void AsyncCreate(Group group, Callback<Revision> done) override {
    v1::CreatePlacementGroupRequest request;
    *request.mutable_group() = std::move(group);
    stub_.Write<v1::CreatePlacementGroupReply>(request, std::move(done));
  }

  void AsyncRemove(std::string group_id, Revision if_revision, Callback<Revision> done) override {
    v1::RemovePlacementGroupRequest request;
    request.set_group_id(std::move(group_id));
    request.set_if_revision(if_revision);
    stub_.Write<v1::RemovePlacementGroupReply>(request, std::move(done));
  }

  void AsyncGet(std::string group_id, Callback<Group> done) override {
    v1::GetPlacementGroupRequest request;
    request.set_group_id(std::move(group_id));
    stub_.Get(request, &v1::GetPlacementGroupReply::mutable_group, std::move(done));
  }

  void AsyncGetByName(std::string name_space, std::string name, Callback<Group> done) override {
    v1::GetPlacementGroupByNameRequest request;
    request.set_namespace_(std::move(name_space));
    request.set_name(std::move(name));
    stub_.Get(request, &v1::GetPlacementGroupByNameReply::mutable_group, std::move(done));
  }

  void AsyncExplain(std::string group_id, Callback<std::vector<v1::WaitReason>> done) override {
    v1::ExplainPlacementGroupRequest request;
    request.set_group_id(std::move(group_id));
    stub_.Send<v1::ExplainPlacementGroupReply>(request, std::move(done), [](auto& reply) {
      return Stub::ToVector(*reply.mutable_reasons());
    });
  }

  void AsyncList(PlacementGroupFilter filter, PageOptions page,
                 Callback<Page<Group>> done) override {
    v1::ListPlacementGroupsRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    stub_.List(std::move(request), std::move(page), &v1::ListPlacementGroupsReply::mutable_groups,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string group_id, SubscribeOptions options,
                              ChangeCallback<Group> on_change, StatusCallback done) override {
    if (group_id.empty()) return stub_.RefuseEmptyId("group", std::move(done));
    v1::WatchPlacementGroupsRequest request;
    request.set_group_id(std::move(group_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  Subscription AsyncSubscribeAll(PlacementGroupFilter filter, SubscribeOptions options,
                                 ChangeCallback<Group> on_change, StatusCallback done) override {
    v1::WatchPlacementGroupsRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<PlacementGroupInfoAccessor> MakeGroups(const Stub& stub) {
  return std::make_shared<RemoteGroups>(stub);
}

}  // namespace gcs::client
