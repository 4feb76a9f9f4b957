#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "gcs/v1/node.pb.h"
#include "membership.h"
#include "subscription.h"
#include "term.h"

namespace gcs {

class NodeHandler;

using Labels = std::map<std::string, std::string>;
using Resources = std::map<std::string, double>;

// An empty field matches every node.
struct NodeFilter {
  v1::NodeState state = v1::NODE_STATE_UNSPECIFIED;
  // The node must have all of these.
  Labels labels{};
};

template <typename Map>
struct MapUpdate {
  Map set{};
  // Applied after `set`.
  std::vector<std::string> remove{};
  Revision if_revision = 0;
};

struct Registration {
  Revision revision = 0;
  absl::Duration heartbeat_interval;
};

// Membership and resources. Death is final: a node that comes back needs a new id.
class NodeInfoAccessor {
 public:
  virtual ~NodeInfoAccessor() = default;

  // Registers the node and, from then on, sends its heartbeats, whatever the callbacks are doing.
  // If the server declares it dead, `on_dead` runs once and the heartbeats end. It does not run
  // for an AsyncUnregister of this client that succeeds.
  virtual void RegisterSelf(v1::Node node, StatusCallback on_dead, Callback<Revision> done) = 0;
  // The term of a node of RegisterSelf, once that has completed. A node that is cut off never hears
  // of its death, so it must run its actors only while this is held, or they may run twice.
  virtual Term TermOf(const std::string& /*node_id*/) { return {}; }

  // For a caller that sends the heartbeats itself. One fails with FAILED_PRECONDITION or NOT_FOUND
  // if the node is dead.
  virtual void AsyncRegister(v1::Node node, Callback<Registration> done) = 0;
  virtual void AsyncHeartbeat(std::string node_id, StatusCallback done) = 0;

  // Has `handler` carry out the server's commands for this node, until the subscription ends. The
  // server places actors and bundles only on nodes that are being served. NOT_FOUND for an unknown
  // node.
  virtual Subscription AsyncServe(std::string node_id, std::shared_ptr<NodeHandler> handler,
                                  StatusCallback done) = 0;

  // Declares the node dead. No error if it already is.
  virtual void AsyncUnregister(std::string node_id, EndOptions options,
                               Callback<Revision> done) = 0;
  void AsyncUnregister(std::string node_id, Callback<Revision> done) {
    AsyncUnregister(std::move(node_id), {}, std::move(done));
  }
  // A draining node keeps its work but gets no new task leases, actors or bundles.
  virtual void AsyncDrain(std::string node_id, v1::NodeDrain drain, Revision if_revision,
                          Callback<Revision> done) = 0;
  void AsyncDrain(std::string node_id, v1::NodeDrain drain, Callback<Revision> done) {
    AsyncDrain(std::move(node_id), std::move(drain), {}, std::move(done));
  }
  // Takes a drain back. FAILED_PRECONDITION for a node of Ray's.
  virtual void AsyncUndrain(std::string /*node_id*/, Revision /*if_revision*/,
                            Callback<Revision> done) {
    NotImplemented("AsyncUndrain", done);
  }
  virtual void AsyncUpdateLabels(std::string node_id, MapUpdate<Labels> update,
                                 Callback<Revision> done) = 0;
  virtual void AsyncGet(std::string node_id, Callback<v1::Node> done) = 0;
  virtual void AsyncList(NodeFilter filter, PageOptions page, Callback<Page<v1::Node>> done) = 0;

  virtual Subscription AsyncSubscribe(std::string node_id, SubscribeOptions options,
                                      ChangeCallback<v1::Node> on_change, StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string node_id, ChangeCallback<v1::Node> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(node_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(SubscribeOptions options,
                                         ChangeCallback<v1::Node> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(ChangeCallback<v1::Node> on_change, StatusCallback done) {
    return AsyncSubscribeAll({}, std::move(on_change), std::move(done));
  }
  // A local copy of all nodes, which is complete when `done` runs. `on_change` may be null, and
  // runs after the copy has taken the change.
  Membership AsyncCacheMembership(ChangeCallback<v1::Node> on_change, StatusCallback done) {
    return Membership(std::move(on_change), [&](ChangeCallback<v1::Node> apply) {
      return AsyncSubscribeAll(std::move(apply), std::move(done));
    });
  }

  // Changes the node's total resources, which are durable.
  virtual void AsyncUpdateResources(std::string node_id, MapUpdate<Resources> update,
                                    Callback<Revision> done) = 0;
  void AsyncDeleteResources(std::string node_id, std::vector<std::string> names,
                            Callback<Revision> done) {
    AsyncUpdateResources(std::move(node_id), {.remove = std::move(names)}, std::move(done));
  }
  // Replaces the node's available resources, which the server keeps in memory only. For a node of
  // RegisterSelf, the last report is sent again after the server restarts.
  virtual void AsyncReportResources(std::string node_id, Resources available, std::string load,
                                    StatusCallback done) = 0;
  void AsyncReportResources(std::string node_id, Resources available, StatusCallback done) {
    AsyncReportResources(std::move(node_id), std::move(available), {}, std::move(done));
  }
  virtual void AsyncGetResources(std::string node_id, Callback<v1::NodeResources> done) = 0;
  virtual void AsyncListResources(PageOptions page, Callback<Page<v1::NodeResources>> done) = 0;
  // For all live nodes. A node's death is a kDelete.
  virtual Subscription AsyncSubscribeResources(SubscribeOptions options,
                                               ChangeCallback<v1::NodeResources> on_change,
                                               StatusCallback done) = 0;
  Subscription AsyncSubscribeResources(ChangeCallback<v1::NodeResources> on_change,
                                       StatusCallback done) {
    return AsyncSubscribeResources({}, std::move(on_change), std::move(done));
  }
};

}  // namespace gcs
