#include "accessors/node_info_accessor.h"
#include "client/internal/heartbeats.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

Registration ToRegistration(const v1::RegisterNodeReply& reply) {
  return {reply.revision(), absl::Milliseconds(reply.heartbeat_interval_ms())};
}

template <typename Request, typename Map>
Request ToRequest(const std::string& node_id, const MapUpdate<Map>& update) {
  Request request;
  request.set_node_id(node_id);
  request.mutable_set()->insert(update.set.begin(), update.set.end());
  request.mutable_remove()->Add(update.remove.begin(), update.remove.end());
  request.set_if_revision(update.if_revision);
  return request;
}

class RemoteNodes final : public NodeInfoAccessor {
 public:
  explicit RemoteNodes(Stub stub) : stub_(std::move(stub)) {}

  void RegisterSelf(v1::Node node, StatusCallback on_dead, Callback<Revision> done) override {
    v1::RegisterNodeRequest request;
    *request.mutable_node() = std::move(node);
    Engine& engine = stub_.engine();
    Completion tell = [gate = engine.gate(), on_dead = std::move(on_dead)](
                          const absl::Status& why, const std::string& /*reply*/) {
      if (on_dead) gate->Pass([&] { on_dead(why); });
    };
    auto start = [&engine, id = request.node().id(), tell = std::move(tell)](
                     const v1::RegisterNodeReply& reply, absl::Duration called) mutable {
      engine.heartbeats().Start(id, ToRegistration(reply).heartbeat_interval, called,
                                std::move(tell));
      return reply.revision();
    };
    StubFor(request).Begin<v1::RegisterNodeReply>(request, std::move(done), std::move(start));
  }

  Term TermOf(const std::string& node_id) override {
    return stub_.engine().heartbeats().TermOf(node_id);
  }

  void AsyncRegister(v1::Node node, Callback<Registration> done) override {
    v1::RegisterNodeRequest request;
    *request.mutable_node() = std::move(node);
    StubFor(request).Send<v1::RegisterNodeReply>(request, std::move(done), ToRegistration);
  }

  void AsyncHeartbeat(std::string node_id, StatusCallback done) override {
    v1::HeartbeatRequest request;
    request.set_node_id(std::move(node_id));
    stub_.Send(request, std::move(done));
  }

  Subscription AsyncServe(std::string node_id, std::shared_ptr<NodeHandler> handler,
                          StatusCallback done) override {
    if (handler == nullptr) return stub_.Refuse(Invalid("the handler is null"), std::move(done));
    return ServeCommands(stub_, std::move(node_id), std::move(handler), std::move(done));
  }

  void AsyncUnregister(std::string node_id, EndOptions options, Callback<Revision> done) override {
    v1::UnregisterNodeRequest request;
    request.set_node_id(node_id);
    request.set_message(std::move(options.message));
    request.set_if_revision(options.if_revision);
    auto stop = [&engine = stub_.engine(), node_id](const absl::Status& status,
                                                    const std::string& /*reply*/) {
      if (status.ok()) engine.heartbeats().Stop(node_id);
    };
    stub_.Write<v1::UnregisterNodeReply>(request, std::move(done), std::move(stop));
  }

  void AsyncDrain(std::string node_id, v1::NodeDrain drain, Revision if_revision,
                  Callback<Revision> done) override {
    v1::DrainNodeRequest request;
    request.set_node_id(std::move(node_id));
    *request.mutable_drain() = std::move(drain);
    request.set_if_revision(if_revision);
    stub_.Write<v1::DrainNodeReply>(request, std::move(done));
  }

  void AsyncUndrain(std::string node_id, Revision if_revision, Callback<Revision> done) override {
    v1::UndrainNodeRequest request;
    request.set_node_id(std::move(node_id));
    request.set_if_revision(if_revision);
    stub_.Write<v1::UndrainNodeReply>(request, std::move(done));
  }

  void AsyncUpdateLabels(std::string node_id, MapUpdate<Labels> update,
                         Callback<Revision> done) override {
    stub_.Write<v1::UpdateNodeLabelsReply>(ToRequest<v1::UpdateNodeLabelsRequest>(node_id, update),
                                           std::move(done));
  }

  void AsyncGet(std::string node_id, Callback<v1::Node> done) override {
    v1::GetNodeRequest request;
    request.set_node_id(std::move(node_id));
    stub_.Get(request, &v1::GetNodeReply::mutable_node, std::move(done));
  }

  void AsyncList(NodeFilter filter, PageOptions page, Callback<Page<v1::Node>> done) override {
    v1::ListNodesRequest request;
    request.set_state(filter.state);
    request.mutable_labels()->insert(filter.labels.begin(), filter.labels.end());
    stub_.List(std::move(request), std::move(page), &v1::ListNodesReply::mutable_nodes,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string node_id, SubscribeOptions options,
                              ChangeCallback<v1::Node> on_change, StatusCallback done) override {
    if (node_id.empty()) return stub_.RefuseEmptyId("node", std::move(done));
    v1::WatchNodesRequest request;
    request.set_node_id(std::move(node_id));
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  Subscription AsyncSubscribeAll(SubscribeOptions options, ChangeCallback<v1::Node> on_change,
                                 StatusCallback done) override {
    return stub_.Subscribe(v1::WatchNodesRequest(), std::move(options), std::move(on_change),
                           std::move(done));
  }

  void AsyncUpdateResources(std::string node_id, MapUpdate<Resources> update,
                            Callback<Revision> done) override {
    stub_.Write<v1::UpdateResourcesReply>(ToRequest<v1::UpdateResourcesRequest>(node_id, update),
                                          std::move(done));
  }

  void AsyncReportResources(std::string node_id, Resources available, std::string load,
                            StatusCallback done) override {
    v1::ReportResourcesRequest request;
    request.set_node_id(std::move(node_id));
    request.mutable_available()->insert(available.begin(), available.end());
    request.set_load(std::move(load));
    auto remember = [&engine = stub_.engine(), request](const absl::Status& status,
                                                        const std::string& /*reply*/) {
      if (absl::IsInvalidArgument(status)) return;
      engine.heartbeats().RememberReport(request.node_id(), request.SerializeAsString());
    };
    stub_.Send(request, std::move(done), std::move(remember));
  }

  void AsyncGetResources(std::string node_id, Callback<v1::NodeResources> done) override {
    v1::GetResourcesRequest request;
    request.set_node_id(std::move(node_id));
    stub_.Get(request, &v1::GetResourcesReply::mutable_resources, std::move(done));
  }

  void AsyncListResources(PageOptions page, Callback<Page<v1::NodeResources>> done) override {
    stub_.List(v1::ListResourcesRequest(), std::move(page),
               &v1::ListResourcesReply::mutable_resources, std::move(done));
  }

  Subscription AsyncSubscribeResources(SubscribeOptions options,
                                       ChangeCallback<v1::NodeResources> on_change,
                                       StatusCallback done) override {
    return stub_.Subscribe(v1::WatchResourcesRequest(), std::move(options), std::move(on_change),
                           std::move(done));
  }

 private:
  Stub StubFor(const v1::RegisterNodeRequest& request) const {
    return stub_.NeedingApi2(!request.node().namespace_().empty());
  }

  const Stub stub_;
};

}  // namespace

std::shared_ptr<NodeInfoAccessor> MakeNodes(const Stub& stub) {
  return std::make_shared<RemoteNodes>(stub);
}

}  // namespace gcs::client
