#pragma once

#include <string>

#include "gcs/v1/object.pb.h"
#include "subscription.h"

namespace gcs {

struct LocationOptions {
  // The object's size. Zero keeps the one that is known.
  uint64_t size = 0;
  Revision if_revision = 0;
};

// Which nodes hold a copy of an object. A dead node's locations go with it, and the record goes
// with its last location.
class ObjectInfoAccessor {
 public:
  virtual ~ObjectInfoAccessor() = default;

  // The node must be alive.
  virtual void AsyncAddLocation(std::string object_id, std::string node_id, LocationOptions options,
                                Callback<Revision> done) = 0;
  void AsyncAddLocation(std::string object_id, std::string node_id, Callback<Revision> done) {
    AsyncAddLocation(std::move(object_id), std::move(node_id), {}, std::move(done));
  }
  // Yields whether the location was there.
  virtual void AsyncRemoveLocation(std::string object_id, std::string node_id, Revision if_revision,
                                   Callback<bool> done) = 0;
  void AsyncRemoveLocation(std::string object_id, std::string node_id, Callback<bool> done) {
    AsyncRemoveLocation(std::move(object_id), std::move(node_id), {}, std::move(done));
  }
  // NOT_FOUND if no live node holds the object.
  virtual void AsyncGetLocations(std::string object_id, Callback<v1::ObjectLocations> done) = 0;
  // The objects on one node, or with an empty id on any.
  virtual void AsyncList(std::string node_id, PageOptions page,
                         Callback<Page<v1::ObjectLocations>> done) = 0;

  // The object need not exist yet.
  virtual Subscription AsyncSubscribe(std::string object_id, SubscribeOptions options,
                                      ChangeCallback<v1::ObjectLocations> on_change,
                                      StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string object_id, ChangeCallback<v1::ObjectLocations> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(object_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(SubscribeOptions options,
                                         ChangeCallback<v1::ObjectLocations> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(ChangeCallback<v1::ObjectLocations> on_change,
                                 StatusCallback done) {
    return AsyncSubscribeAll({}, std::move(on_change), std::move(done));
  }
};

}  // namespace gcs
