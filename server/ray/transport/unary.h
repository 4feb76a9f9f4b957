#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/engine/environment.h"
#include "server/engine/stats.h"
#include "server/ray/config/settings.h"
#include "server/ray/transport/routes.h"
#include "server/transport/server_call.h"

namespace gcs::ray {

// Those of all the services that we serve.
std::vector<const google::protobuf::MethodDescriptor*> UnaryMethods();

// Carries Ray's unary calls between the transport and their routes: it checks the cluster's id, has
// each request admitted and parsed, and puts each status into Ray's form. When a caller goes, it
// cancels the call's rule. It belongs to the loop, and leaves large messages to the background
// thread.
class UnaryCalls {
 public:
  // Every method of Ray's services must have its route by now.
  UnaryCalls(const control::Environment& env, const RayConfig& config,
             const std::string& cluster_id, const Routes& routes, control::Stats& stats,
             Executor& background);

  bool Serves(absl::string_view path) const { return methods_.contains(path); }
  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call);

 private:
  class Handler;

  struct Method {
    const google::protobuf::MethodDescriptor* descriptor;
    const Routes::Route* route;
    control::CallTally* tally;
    // Ray's tests slow methods down by a time between these two.
    std::pair<absl::Duration, absl::Duration> delay{};
    uint64_t logged = 0;  // Of the calls that have arrived.
  };

  absl::Status CheckCluster(const rpc::ServerCall& call, const Method& method) const;

  void LogCalls();

  const control::Environment env_;
  Executor& background_;
  const Routes& routes_;
  const RayConfig& config_;
  const std::string cluster_id_;  // In hex.
  absl::flat_hash_map<std::string, Method> methods_;
  Timer log_;
};

}  // namespace gcs::ray
