#include "server/entities/objects/objects.h"

#include <algorithm>

#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/schema/nodes.h"
#include "server/schema/objects.h"

namespace gcs::control {
namespace {

// Returns whether any location is left.
bool RemoveIf(v1::ObjectLocations& object, absl::FunctionRef<bool(const std::string&)> goes) {
  auto& nodes = *object.mutable_node_ids();
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), goes), nodes.end());
  return !nodes.empty();
}

// A dead node's locations are gone at once, before the clean-up reaches them.
bool KeepLive(Context& context, v1::ObjectLocations& object) {
  return RemoveIf(object, [&](const std::string& id) { return !IsLive(context.txn, kNodes, id); });
}

void Remove(Context& context, v1::ObjectLocations& object, absl::string_view node_id) {
  if (RemoveIf(object, [&](const std::string& id) { return id == node_id; })) {
    context.txn.Put(kObjects, object.object_id(), object);
  } else {
    context.txn.Erase(kObjects, object.object_id());
  }
}

// An empty record if the object is not known.
template <typename Request>
absl::StatusOr<v1::ObjectLocations> LoadToChange(Context& context, const Request& request) {
  const std::string& id = request.object_id();
  GCS_RETURN_IF_ERROR(CheckId("object", id));
  GCS_RETURN_IF_ERROR(CheckId("node", request.node_id()));
  auto object = context.txn.Get(kObjects, id).value_or(v1::ObjectLocations());
  GCS_RETURN_IF_ERROR(CheckRevision("object", id, object.revision(), request.if_revision()));
  if (object.object_id().empty()) object.set_namespace_(context.NamespaceOfNode(request.node_id()));
  object.set_object_id(id);
  return object;
}

bool IsOn(const v1::ObjectLocations& object, const std::string& node_id) {
  return std::binary_search(object.node_ids().begin(), object.node_ids().end(), node_id);
}

absl::Status AddLocation(Context& context, const v1::AddObjectLocationRequest& request,
                         v1::AddObjectLocationReply& reply) {
  GCS_ASSIGN_OR_RETURN(v1::ObjectLocations object, LoadToChange(context, request));
  GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", request.node_id()));
  const bool is_new = !IsOn(object, request.node_id());
  const bool resized = request.size() != 0 && request.size() != object.size();
  if (is_new) {
    auto& nodes = *object.mutable_node_ids();
    *nodes.Add() = request.node_id();
    std::sort(nodes.begin(), nodes.end());
  }
  if (resized) object.set_size(request.size());
  if (is_new || resized) {
    GCS_RETURN_IF_ERROR(
        PutChecked(context.txn, kObjects, "the list of locations", object.object_id(), object));
  }
  reply.set_revision(object.revision());
  return absl::OkStatus();
}

absl::Status RemoveLocation(Context& context, const v1::RemoveObjectLocationRequest& request,
                            v1::RemoveObjectLocationReply& reply) {
  GCS_ASSIGN_OR_RETURN(v1::ObjectLocations object, LoadToChange(context, request));
  reply.set_removed(IsOn(object, request.node_id()) &&
                    IsLive(context.txn, kNodes, request.node_id()));
  if (reply.removed()) Remove(context, object, request.node_id());
  return absl::OkStatus();
}

absl::Status GetLocations(Context& context, const v1::GetObjectLocationsRequest& request,
                          v1::GetObjectLocationsReply& reply) {
  v1::ObjectLocations& object = *reply.mutable_locations();
  GCS_RETURN_IF_ERROR(Require(context.txn, kObjects, "object", request.object_id(), object));
  if (KeepLive(context, object)) return absl::OkStatus();
  return NotFound("object ", Quoted(request.object_id()), " is not known");
}

absl::Status List(Context& context, const v1::ListObjectsRequest& request,
                  v1::ListObjectsReply& reply) {
  const std::string& node_id = request.node_id();
  GCS_RETURN_IF_ERROR(CheckOptionalId("node", node_id));
  return ListPage(context.txn, state::Selector{&kObjects}.Where(kByNode, node_id), request.page(),
                  *reply.mutable_page(), [&](const state::Row& row) {
                    v1::ObjectLocations object = kObjects.Decode(row);
                    if (!KeepLive(context, object)) return false;
                    if (!node_id.empty() && !IsOn(object, node_id)) return false;
                    *reply.add_objects() = std::move(object);
                    return true;
                  });
}

FeedOrError Watch(Context& context, const v1::WatchObjectsRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("object", request.object_id()));
  return context.Watch(state::Selector{&kObjects}.Only(request.object_id()), ResumeFrom(request));
}

}  // namespace

void AddObjectRules(Rules& rules) {
  rules.AddAll(AddLocation, RemoveLocation, GetLocations, List, Watch);
}

void RemoveLocationOfDeadNode(Context& context, absl::string_view node_id,
                              const state::Row& object) {
  v1::ObjectLocations record = kObjects.Decode(object);
  Remove(context, record, node_id);
}

}  // namespace gcs::control
