#include "accessors/object_info_accessor.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteObjects final : public ObjectInfoAccessor {
 public:
  explicit RemoteObjects(Stub stub) : stub_(std::move(stub)) {}

  void AsyncAddLocation(std::string object_id, std::string node_id, LocationOptions options,
                        Callback<Revision> done) override {
    v1::AddObjectLocationRequest request;
    request.set_object_id(std::move(object_id));
    request.set_node_id(std::move(node_id));
    request.set_size(options.size);
    request.set_if_revision(options.if_revision);
    stub_.Write<v1::AddObjectLocationReply>(request, std::move(done));
  }

  void AsyncRemoveLocation(std::string object_id, std::string node_id, Revision if_revision,
                           Callback<bool> done) override {
    v1::RemoveObjectLocationRequest request;
    request.set_object_id(std::move(object_id));
    request.set_node_id(std::move(node_id));
    request.set_if_revision(if_revision);
    stub_.Send<v1::RemoveObjectLocationReply>(request, std::move(done),
                                              &v1::RemoveObjectLocationReply::removed);
  }

  void AsyncGetLocations(std::string object_id, Callback<v1::ObjectLocations> done) override {
    v1::GetObjectLocationsRequest request;
    request.set_object_id(std::move(object_id));
    stub_.Get(request, &v1::GetObjectLocationsReply::mutable_locations, std::move(done));
  }

  void AsyncList(std::string node_id, PageOptions page,
                 Callback<Page<v1::ObjectLocations>> done) override {
    v1::ListObjectsRequest request;
    request.set_node_id(std::move(node_id));
    stub_.List(std::move(request), std::move(page), &v1::ListObjectsReply::mutable_objects,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string object_id, SubscribeOptions options,
                              ChangeCallback<v1::ObjectLocations> on_change,
                              StatusCallback done) override {
    if (object_id.empty()) return stub_.RefuseEmptyId("object", std::move(done));
    v1::WatchObjectsRequest request;
    request.set_object_id(std::move(object_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  Subscription AsyncSubscribeAll(SubscribeOptions options,
                                 ChangeCallback<v1::ObjectLocations> on_change,
                                 StatusCallback done) override {
    return stub_.Subscribe(v1::WatchObjectsRequest(), std::move(options), std::move(on_change),
                           std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<ObjectInfoAccessor> MakeObjects(const Stub& stub) {
  return std::make_shared<RemoteObjects>(stub);
}

}  // namespace gcs::client
