#include "server/ray/transport/unary.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/async/loop_monitor.h"
#include "base/check.h"
#include "base/log.h"
#include "net/grpc_bytes.h"
#include "proto/methods.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {
namespace {

using google::protobuf::Message;

constexpr const char* kServices[] = {"ActorInfoGcsService",
                                     "ControlPlanePubSubGcsService",
                                     "InternalKVGcsService",
                                     "InternalPubSubGcsService",
                                     "JobInfoGcsService",
                                     "NodeInfoGcsService",
                                     "NodeResourceInfoGcsService",
                                     "ObservabilityPubSubService",
                                     "PlacementGroupInfoGcsService",
                                     "RayEventExportGcsService",
                                     "RuntimeEnvGcsService",
                                     "TaskInfoGcsService",
                                     "WorkerInfoGcsService",
                                     "autoscaler.AutoscalerStateService"};

// The list has entries such as "ActorInfoGcsService.grpc_server.GetActorInfo=1000:2000", in µs.
std::pair<absl::Duration, absl::Duration> DelayOf(const google::protobuf::MethodDescriptor& method,
                                                  absl::string_view list) {
  const std::string name = absl::StrCat(method.service()->name(), ".grpc_server.", method.name());
  std::pair<absl::Duration, absl::Duration> delay;
  for (const absl::string_view entry : absl::StrSplit(list, ',')) {
    const std::vector<absl::string_view> parts = absl::StrSplit(entry, absl::ByAnyChar("=:"));
    uint32_t least = 0;
    uint32_t most = 0;
    if (parts.size() != 3 || (parts[0] != name && parts[0] != "*") ||
        !absl::SimpleAtoi(parts[1], &least) || !absl::SimpleAtoi(parts[2], &most)) {
      continue;
    }
    delay = {absl::Microseconds(least), absl::Microseconds(std::max(least, most))};
    if (parts[0] == name) break;
  }
  return delay;
}

// For a reply that has no place for a status.
const char* NameOf(Code code) {
  if (code == Code::kGcsPassive) return "GcsPassive";
  return code == Code::kInvalidArgument ? "InvalidArgument" : "Invalid";
}

// Returns false if the reply has no place for it.
bool PutStatus(const absl::Status& status, Message& reply) {
  const auto* field = reply.GetDescriptor()->FindFieldByName("status");
  if (field == nullptr) return false;
  Message& target = *reply.GetReflection()->MutableMessage(&reply, field);
  const auto& type = *target.GetDescriptor();
  target.GetReflection()->SetInt32(&target, type.FindFieldByName("code"),
                                   static_cast<int>(CodeOf(status)));
  target.GetReflection()->SetString(&target, type.FindFieldByName("message"),
                                    std::string(status.message()));
  return true;
}

}  // namespace

std::vector<const google::protobuf::MethodDescriptor*> UnaryMethods() {
  std::vector<const google::protobuf::MethodDescriptor*> methods;
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  for (const std::string name : kServices) {
    const google::protobuf::ServiceDescriptor* service = pool.FindServiceByName("ray.rpc." + name);
    GCS_CHECK(service != nullptr);
    for (int i = 0; i < service->method_count(); ++i) methods.push_back(service->method(i));
  }
  return methods;
}

class UnaryCalls::Handler final : public rpc::ServerCall::Handler, private AnyCall::Line {
 public:
  Handler(UnaryCalls& owner, rpc::ServerCall& stream, const Method& method,
          std::optional<HeadTag> head)
      : owner_(owner), stream_(stream), method_(method), call_(method.route->make()) {
    call_->Attach(*this, *method.descriptor);
    call_->waits_for_ever = head && stream.TimeLeft() == absl::InfiniteDuration();
    call_->head = std::move(head);
    if (method.route->kind != kSoft) call_->deadline = start_ + stream.TimeLeft();
    if (method.route->kind == kWrite) {
      call_->writer =
          std::make_shared<state::Writer>(stream.identity, control::kRayClientName, stream.peer());
    }
    if (Take(owner.env_.runner.AdmitUnread(method.route->kind, kStreamWindowBytes))) stream.Read();
  }
  ~Handler() override {
    if (call_->open() && code_ == absl::StatusCode::kOk) code_ = absl::StatusCode::kCancelled;
    method_.tally->Add(code_, owner_.env_.loop.Monotonic() - start_);
    call_->Cancel();
    call_->charge = {};
    owner_.env_.runner.Cancel(call_->ticket);
  }

  void OnMessage(grpc::ByteBuffer& message) override {
    const LoopMonitor::Task task(method_.descriptor->full_name());
    call_->charge = {};
    if (!Take(owner_.env_.runner.Admit(method_.route->kind, message.Length()))) return;
    const control::RequestLimits& limits = method_.route->limits;
    if (!control::IsLarge(message.Length())) {
      OnParsed(rpc::ParseRequest(message, call_->any_request(), limits));
      return;
    }
    auto taken = std::make_shared<grpc::ByteBuffer>();
    taken->Swap(&message);
    InBackground([call = call_, taken,
                  limits] { return rpc::ParseRequest(*taken, call->any_request(), limits); },
                 [this](const absl::Status& parsed) { OnParsed(parsed); });
  }

  void OnEndOfMessages() override { stream_.Finish(Invalid("the call has no request")); }

 private:
  template <typename Task, typename Then>
  void InBackground(Task task, Then then) {
    owner_.background_.Post([&loop = owner_.env_.loop, task, then = guard_.Wrap(then)] {
      loop.Post([then, result = task()]() mutable { then(std::move(result)); });
    });
  }

  // Finishes the call, and returns false, if it was not admitted.
  bool Take(absl::StatusOr<control::RuleRunner::Charge> admitted) {
    if (!admitted.ok()) {
      call_->Finish(admitted.status());
      return false;
    }
    call_->charge = *std::move(admitted);
    return true;
  }

  // A call that goes on to wait for something other than the runner no longer counts.
  void Dispatch() {
    const absl::Status screened = call_->head ? owner_.routes_.screen(*call_) : absl::OkStatus();
    screened.ok() ? method_.route->handle(call_) : call_->Finish(screened);
    call_->charge = {};
  }

  void OnParsed(const absl::Status& parsed) {
    const auto [least, most] = method_.delay;
    if (!parsed.ok()) {
      call_->Finish(parsed);
    } else if (most == absl::ZeroDuration()) {
      Dispatch();
    } else {
      const uint64_t spread = absl::ToInt64Microseconds(most - least);
      delay_.emplace(owner_.env_.loop, [this] { Dispatch(); });
      delay_->FireWithin(least + absl::Microseconds(owner_.env_.random.Below(spread + 1)));
    }
  }

  void Answer(const absl::Status& status) override {
    Message& reply = call_->any_reply();
    code_ = status.code();
    if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
      // The call has not run. As a failure of the transport, it is one that Ray may try again.
      stream_.Finish(status);
    } else if (!status.ok() && !PutStatus(status, reply)) {
      stream_.FinishWithDetails(Aborted(NameOf(CodeOf(status))), std::string(status.message()));
    } else if (control::IsLarge(reply.ByteSizeLong())) {
      InBackground([call = call_] { return call->TakeReply(); },
                   [this](std::string encoded) { AnswerEncoded(std::move(encoded)); });
    } else {
      stream_.WriteAndFinish(ToBuffer(reply));
    }
  }

  void AnswerEncoded(std::string reply) override {
    stream_.WriteAndFinish(ToBuffer(std::move(reply)));
  }

  UnaryCalls& owner_;
  rpc::ServerCall& stream_;
  const Method& method_;
  const std::shared_ptr<AnyCall> call_;
  const absl::Duration start_ = owner_.env_.loop.Monotonic();
  absl::StatusCode code_ = absl::StatusCode::kOk;
  std::optional<Timer> delay_;
  WeakCallbackGuard guard_;
};

UnaryCalls::UnaryCalls(const control::Environment& env, const RayConfig& config,
                       const std::string& cluster_id, const Routes& routes, control::Stats& stats,
                       Executor& background)
    : env_(env),
      background_(background),
      routes_(routes),
      config_(config),
      cluster_id_(Hex(cluster_id)),
      log_(env_.loop, [this] { LogCalls(); }) {
  for (const google::protobuf::MethodDescriptor* method : UnaryMethods()) {
    const Routes::Route* route = routes.Find(method->input_type());
    GCS_CHECK(route != nullptr);
    methods_[PathOf(*method)] = {method, route, &stats.calls[method->full_name()],
                                 DelayOf(*method, config_.test_delays)};
  }
}

std::unique_ptr<rpc::ServerCall::Handler> UnaryCalls::Serve(rpc::ServerCall& call) {
  Method& method = methods_.at(call.path());
  if (const absl::Status refusal = CheckCluster(call, method); !refusal.ok()) {
    call.Finish(refusal);
    return nullptr;
  }
  std::optional<HeadTag> head;
  if (const absl::string_view text = call.Metadata(rpc::kHeadKey); !text.empty()) {
    absl::StatusOr<HeadTag> tag = HeadTag::Parse(text);
    if (!tag.ok()) {
      call.Finish(tag.status());
      return nullptr;
    }
    head = *std::move(tag);
  }
  ++method.tally->arrived;
  if (config_.log_calls) log_.FireWithin(config_.log_calls_period);
  return std::make_unique<Handler>(*this, call, method, std::move(head));
}

absl::Status UnaryCalls::CheckCluster(const rpc::ServerCall& call, const Method& method) const {
  const absl::string_view claimed = call.Metadata("ray_cluster_id");
  if (claimed.empty() || !config_.check_cluster_id) return absl::OkStatus();
  const bool is_right = method.descriptor->name() == "GetClusterId"
                            ? claimed.find_first_not_of('f') == claimed.npos
                            : claimed == cluster_id_;
  if (is_right) return absl::OkStatus();
  return absl::UnauthenticatedError(
      "WrongClusterID: the caller belongs to another cluster, or to this one before it lost its "
      "state");
}

void UnaryCalls::LogCalls() {
  std::map<std::string, uint64_t> counts;
  for (auto& [path, method] : methods_) {
    const uint64_t calls =
        method.tally->arrived - std::exchange(method.logged, method.tally->arrived);
    if (calls > 0) counts[method.descriptor->name()] += calls;
  }
  Log(Severity::kInfo, "Event stats: ", absl::StrJoin(counts, " ", absl::PairFormatter("=")));
}

}  // namespace gcs::ray
