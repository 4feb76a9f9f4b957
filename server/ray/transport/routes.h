#pragma once

#include "server/engine/large_values.h"
#include "server/engine/request_limits.h"
#include "server/ray/transport/call.h"

namespace gcs::ray {

inline constexpr v1::MethodKind kRead = v1::METHOD_KIND_READ;
inline constexpr v1::MethodKind kWrite = v1::METHOD_KIND_WRITE;
inline constexpr v1::MethodKind kSoft = v1::METHOD_KIND_SOFT;

// What the server does for each of Ray's unary methods. A handler finds its methods, in whichever
// services have them, by the type of its request. A method's kind says what it has to wait for, and
// so when it is turned away. It belongs to the loop.
class Routes {
 public:
  struct Route {
    v1::MethodKind kind;
    std::function<std::shared_ptr<AnyCall>()> make;
    std::function<void(const std::shared_ptr<AnyCall>&)> handle;
    control::RequestLimits limits{};
  };

  explicit Routes(control::RuleRunner& runner) : runner_(runner) {}

  // A rule, as in the core. Its reply is sent once what it shows is durable.
  template <typename Request, typename Reply>
  void Add(v1::MethodKind kind, absl::Status (*rule)(control::Context&, const Request&, Reply&)) {
    AddRule<Request, Reply>(kind, rule);
  }
  template <typename Owner, typename Request, typename Reply>
  void Add(v1::MethodKind kind, const Owner* owner,
           absl::Status (Owner::*rule)(control::Context&, const Request&, Reply&) const) {
    AddRule<Request, Reply>(kind, std::bind_front(rule, owner));
  }
  // A handler that finishes the call itself, now or later. It may use Run.
  template <typename Owner, typename Request, typename Reply>
  void Add(v1::MethodKind kind, Owner* owner,
           void (Owner::*handler)(const CallPtr<Request, Reply>&)) {
    AddRoute<Request, Reply>(kind, std::bind_front(handler, owner));
  }
  // For a method that has been added, and whose requests may be as large as any.
  template <typename Request>
  void AllowLarge() {
    routes_.at(Request::descriptor()).limits.bytes = SIZE_MAX;
  }

  // Submits a rule on behalf of a call. If the caller goes before it is committed, it never is.
  void Run(AnyCall& call, v1::MethodKind kind, std::function<absl::Status(control::Context&)> rule,
           std::function<void(const absl::Status&)> done) {
    if (call.fence && kind == kWrite) {
      rule = [fence = call.fence, rule = std::move(rule)](control::Context& context) {
        const absl::Status status = fence(context);
        return status.ok() ? rule(context) : status;
      };
    }
    call.ticket = runner_.Submit({kind, std::move(rule), std::move(done), std::move(call.charge),
                                  call.deadline, call.writer});
  }

  // Runs a rule that fills in the call's reply, or sets `encoded`, and then finishes the call.
  template <typename Rule>
  void Answer(const std::shared_ptr<AnyCall>& call, v1::MethodKind kind, Rule rule) {
    const auto run = [call, rule](control::Context& context) {
      AnyCall& any = *call;
      any.any_reply().Clear();
      absl::Status status = rule(context);
      // So that few large replies at a time are held decoded.
      if (control::IsLarge(context.deferred_bytes())) {
        context.Defer(0, [&any] { any.encoded = any.TakeReply(); });
      }
      return status;
    };
    Run(*call, kind, run, [call](const absl::Status& status) {
      if (call->encoded) return call->FinishEncoded(*std::move(call->encoded));
      if (!status.ok()) call->any_reply().Clear();
      call->Finish(status);
    });
  }

  // Null if there is none.
  const Route* Find(const google::protobuf::Descriptor* request) const {
    const auto found = routes_.find(request);
    return found == routes_.end() ? nullptr : &found->second;
  }

  // Sees each call that has a head's tag before its handler does. An error ends the call.
  std::function<absl::Status(AnyCall&)> screen;

 private:
  template <typename Request, typename Reply, typename Handler>
  void AddRoute(v1::MethodKind kind, Handler handler) {
    routes_[Request::descriptor()] = {
        kind, [] { return std::make_shared<Call<Request, Reply>>(); },
        [handler](const std::shared_ptr<AnyCall>& call) {
          handler(std::static_pointer_cast<Call<Request, Reply>>(call));
        }};
  }

  template <typename Request, typename Reply, typename Rule>
  void AddRule(v1::MethodKind kind, Rule rule) {
    AddRoute<Request, Reply>(kind, [this, kind, rule](const CallPtr<Request, Reply>& call) {
      Answer(call, kind, [call, rule](control::Context& context) {
        return rule(context, call->request, call->reply);
      });
    });
  }

  control::RuleRunner& runner_;
  std::map<const google::protobuf::Descriptor*, Route> routes_;
};

}  // namespace gcs::ray
