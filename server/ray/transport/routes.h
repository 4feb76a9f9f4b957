#pragma once

#include <functional>
#include <map>

#include "server/engine/rule_runner.h"
#include "server/ray/transport/call.h"

namespace gcs::ray {

inline constexpr v1::MethodKind kRead = v1::METHOD_KIND_READ;
inline constexpr v1::MethodKind kWrite = v1::METHOD_KIND_WRITE;
inline constexpr v1::MethodKind kSoft = v1::METHOD_KIND_SOFT;

// What the server does for each of Ray's unary methods. A handler finds its methods, in whichever
// services have them, by the type of its request.
class Routes {
 public:
  struct Route {
    std::function<std::shared_ptr<AnyCall>()> make;
    std::function<void(const std::shared_ptr<AnyCall>&)> handle;
  };

  explicit Routes(control::RuleRunner& runner) : runner_(runner) {}

  // A handler that finishes the call itself, now or later.
  template <typename Owner, typename Request, typename Reply>
  void Add(Owner* owner, void (Owner::*handler)(const CallPtr<Request, Reply>&)) {
    AddRoute<Request, Reply>(std::bind_front(handler, owner));
  }

  // A rule, as in the core. Its reply is sent once what it shows is durable.
  template <typename Request, typename Reply>
  void Add(v1::MethodKind kind, absl::Status (*rule)(control::Context&, const Request&, Reply&)) {
    AddRule<Request, Reply>(kind, rule);
  }
  template <typename Owner, typename Request, typename Reply>
  void Add(v1::MethodKind kind, Owner* owner,
           absl::Status (Owner::*rule)(control::Context&, const Request&, Reply&)) {
    AddRule<Request, Reply>(kind, std::bind_front(rule, owner));
  }

  // Null if there is none.
  const Route* Find(const google::protobuf::Descriptor* request) const {
    const auto found = routes_.find(request);
    return found == routes_.end() ? nullptr : &found->second;
  }

 private:
  template <typename Request, typename Reply, typename Handler>
  void AddRoute(Handler handler) {
    routes_[Request::descriptor()] = {
        [] { return std::make_shared<Call<Request, Reply>>(); },
        [handler](const std::shared_ptr<AnyCall>& call) {
          handler(std::static_pointer_cast<Call<Request, Reply>>(call));
        }};
  }

  template <typename Request, typename Reply, typename Rule>
  void AddRule(v1::MethodKind kind, Rule rule) {
    AddRoute<Request, Reply>([this, kind, rule](const CallPtr<Request, Reply>& call) {
      const auto run = [call, rule](control::Context& context) {
        call->reply.Clear();
        absl::Status status = rule(context, call->request, call->reply);
        if (control::IsLarge(context.deferred_bytes)) EncodeWhenFilled(*call, context.deferred);
        return status;
      };
      runner_.Run(kind, run, [call](const absl::Status& status) {
        if (call->encoded) return call->FinishEncoded(*std::move(call->encoded));
        if (!status.ok()) call->reply.Clear();
        call->Finish(status);
      });
    });
  }

  // So that one large reply at a time is held decoded, and none for a caller that has gone.
  static void EncodeWhenFilled(AnyCall& call, std::vector<Work>& fills) {
    Work all = [&call, fills = std::exchange(fills, {})]() mutable {
      if (call.is_cancelled()) return;
      for (Work& fill : fills) fill();
      call.encoded = call.TakeReply();
    };
    fills.push_back(std::move(all));
  }

  control::RuleRunner& runner_;
  std::map<const google::protobuf::Descriptor*, Route> routes_;
};

}  // namespace gcs::ray
