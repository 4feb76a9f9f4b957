#pragma once

#include <google/protobuf/message.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "proto/methods.h"
#include "server/engine/context.h"
#include "server/engine/request_limits.h"

namespace gcs::control {

using FeedOrError = absl::StatusOr<std::unique_ptr<state::Feed>>;

// What the server does for one method of gcs.v1: a plain function of a Context and a request, which
// the RuleRunner runs on the loop.
struct Rule {
  using Message = google::protobuf::Message;

  const google::protobuf::MethodDescriptor* method;
  v1::MethodKind kind;
  const Message* request_prototype;
  // A Watch method has `watch`, and any other has the two before it.
  const Message* reply_prototype = nullptr;
  std::function<absl::Status(Context&, const Message& request, Message& reply)> run{};
  std::function<FeedOrError(Context&, const Message& request)> watch{};

  RequestLimits limits{};

  // For a frequent method: the row that a request is about, which can then be fetched ahead.
  struct Hint {
    const state::TableSpec* table = nullptr;
    std::function<void(const Message& request, std::string& key)> find_key{};
  } hint{};
};

// The rules of all methods of gcs.v1, which each entity adds at the start. A rule finds its method
// by the type of its request, so no name is written twice. Their order is the methods' numbering in
// a session's welcome.
class Rules {
 public:
  template <typename... Functions>
  void AddAll(Functions... functions) {
    (Add(functions), ...);
  }
  // For rules whose first argument is a part of the server that is no table. They may read it, and
  // change it only in an effect.
  template <typename Service, typename... Functions>
  void AddAllWith(Service& service, Functions... functions) {
    (Add(functions, service), ...);
  }

  // Call it after the method's rule is added.
  template <typename Request>
  void Limit(RequestLimits limits) {
    std::ranges::find(rules_, &MethodTaking<Request>(), &Rule::method)->limits = std::move(limits);
  }

  // Call it after the method's rule is added. The request has not been checked.
  template <typename Request, typename FindKey>
  void Hint(const state::TableSpec& table, FindKey find_key) {
    std::ranges::find(rules_, &MethodTaking<Request>(), &Rule::method)->hint = {
        &table, [find_key](const google::protobuf::Message& request, std::string& key) {
          find_key(static_cast<const Request&>(request), key);
        }};
  }

  const std::vector<Rule>& all() const { return rules_; }

 private:
  template <typename Request, typename Reply>
  void Add(absl::Status (*function)(Context&, const Request&, Reply&)) {
    AddRun<Request, Reply>(function);
  }
  template <typename Service, typename Request, typename Reply>
  void Add(absl::Status (*function)(Service&, Context&, const Request&, Reply&),
           std::type_identity_t<Service&> service) {
    AddRun<Request, Reply>(std::bind_front(function, std::ref(service)));
  }
  template <typename Request>
  void Add(FeedOrError (*function)(Context&, const Request&)) {
    AddWatch<Request>(function);
  }
  template <typename Service, typename Request>
  void Add(FeedOrError (*function)(Service&, Context&, const Request&),
           std::type_identity_t<Service&> service) {
    AddWatch<Request>(std::bind_front(function, std::ref(service)));
  }

  template <typename Request, typename Reply, typename Function>
  void AddRun(Function function) {
    Rule& rule = NewRule<Request>();
    GCS_CHECK(rule.method->output_type() == Reply::descriptor());
    rule.reply_prototype = &Reply::default_instance();
    rule.run = [function](Context& context, const Rule::Message& request, Rule::Message& reply) {
      return function(context, static_cast<const Request&>(request), static_cast<Reply&>(reply));
    };
  }

  template <typename Request, typename Function>
  void AddWatch(Function function) {
    NewRule<Request>().watch = [function](Context& context, const Rule::Message& request) {
      return function(context, static_cast<const Request&>(request));
    };
  }

  template <typename Request>
  Rule& NewRule() {
    const auto& method = MethodTaking<Request>();
    return rules_.emplace_back(Rule{&method, KindOf(method), &Request::default_instance()});
  }

  std::vector<Rule> rules_;
};

// A Watch request's cursor, or null if it has none.
template <typename Request>
const v1::Cursor* ResumeFrom(const Request& request) {
  return request.has_resume_from() ? &request.resume_from() : nullptr;
}

}  // namespace gcs::control
