#pragma once

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/ray/routes.h"
#include "server/ray/settings.h"
#include "server/rpc/server_call.h"

namespace gcs::ray {

// Carries Ray's unary calls between gRPC and their handlers.
class UnaryCalls {
 public:
  // Every method of Ray's services must have its route by now.
  UnaryCalls(control::World& world, Executor& background, const Knobs& knobs, const Routes& routes);

  bool Serves(const std::string& path) const { return methods_.contains(path); }
  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call);

 private:
  class Handler;

  struct Method {
    const google::protobuf::MethodDescriptor* descriptor;
    const Routes::Route* route;
    // Ray's tests slow methods down by a time between these two.
    std::pair<absl::Duration, absl::Duration> delay{};
    uint64_t calls = 0;
  };

  absl::Status CheckCluster(const rpc::ServerCall& call, const Method& method) const;
  void LogCalls();

  control::World& world_;
  Executor& background_;
  const Knobs& knobs_;
  const std::string cluster_id_;  // In hex.
  absl::flat_hash_map<std::string, Method> methods_;
  Timer log_;
};

}  // namespace gcs::ray
