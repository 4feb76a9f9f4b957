#include "server/transport/grpc_server.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <thread>

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "grpcpp/generic/async_generic_service.h"
#include "net/grpc_bytes.h"
#include "net/token.h"
#include "proto/methods.h"
#include "server/native/handlers.h"
#include "server/transport/acceptor.h"
#include "server/transport/own_callers.h"
#include "server/transport/port_listener.h"
#include "server/transport/protocol.h"
#include "server/transport/standard_services.h"
#include "server/transport/standby.h"
#include "server/transport/token_reviews.h"

namespace gcs::rpc {
namespace {

constexpr char kSessionService[] = "gcs.v1.SessionService";
constexpr char kHealthPrefix[] = "/grpc.health.v1.Health/";
// The sockets are read however busy the loop is, so this bounds the memory for what has come in.
constexpr size_t kMostWaitingCalls = 50'000;

int AsArgument(uint64_t number) { return static_cast<int>(std::min<uint64_t>(number, INT_MAX)); }

class Server final : public GrpcServer {
 public:
  Server(const ListenOptions& options, std::function<absl::Status()> trouble)
      : options_(options), address_(options.address), trouble_(std::move(trouble)) {}

  ~Server() override {
    listener_.reset();
    if (server_) server_->Shutdown(gpr_inf_past(GPR_CLOCK_MONOTONIC));
  }

  absl::Status Start(const ListenOptions& options) {
    GCS_ASSIGN_OR_RETURN(listener_, PortListener::Bind(address_, options.keepalive_timeout));
    address_.port = listener_->port();
    if (!options.head_tag.empty()) {
      GCS_ASSIGN_OR_RETURN(own_callers_, OwnCallers::Of({options.head_host, address_.port}));
    }
    GCS_ASSIGN_OR_RETURN(credentials_, ServerCredentials(options.tls));
    GCS_ASSIGN_OR_RETURN(auto outbound, ClientCredentials::Load(options.OutboundTls()));
    grpc::ServerBuilder builder;
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials_);
    builder.RegisterAsyncGenericService(&service_);
    builder.SetMaxReceiveMessageSize(AsArgument(options.max_request_bytes));

    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS,
                               AsArgument(absl::ToInt64Milliseconds(options.keepalive_period)));
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                               AsArgument(absl::ToInt64Milliseconds(options.keepalive_timeout)));
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
    // Each of these would be paid for by every call. A client ends its call at its deadline.
    for (const char* feature : {GRPC_ARG_ENABLE_CHANNELZ, GRPC_ARG_ENABLE_DEADLINE_CHECKS,
                                GRPC_ARG_ENABLE_PER_MESSAGE_COMPRESSION}) {
      builder.AddChannelArgument(feature, 0);
    }
    std::vector<std::unique_ptr<grpc::CompletionQueue>> queues(
        options.io_threads.value_or(DefaultIoThreads()));
    for (auto& queue : queues) queue = builder.AddCompletionQueue();
    loop_.emplace(queues.empty() ? builder.AddCompletionQueue()
                                 : IoThreads::NewQueueWithoutPolling());

    server_ = builder.BuildAndStart();
    threads_.emplace(*loop_, std::move(queues));
    if (!server_) return Unavailable("cannot serve on ", address_.ToString());
    standby_.emplace(*threads_, std::move(outbound),
                     Standby::Routers{router_, std::bind_front(&Server::RouteStatus, this)},
                     trouble_);
    if (options.authority) {
      reviews_.emplace(*loop_, *options.authority,
                       [this](ServerCall& call) { return Admit(call, {}); });
    }
    listener_->Start([this](int listening, int connection) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
      parameters.listener_fd = listening;
      parameters.fd = connection;
      acceptor_->HandleNewConnection(&parameters);
    });
    return absl::OkStatus();
  }

  HostPort address() const override { return address_; }
  GrpcLoop& loop() override { return *loop_; }
  IoThreads& io_threads() override { return *threads_; }

  void Attach(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    services_.insert(kSessionService);
    AddStandardServices(services_);
    for (Method& method : dispatcher.methods()) {
      services_.insert(method.rule->method->service()->full_name());
      methods_[PathOf(*method.rule->method)] = &method;
    }
  }

  void OnLeaderSeen(const std::string& address) override { standby_->OnLeaderSeen(address); }

  void CallLeader(const google::protobuf::Message& request, const std::string& head_tag,
                  std::function<void(const absl::StatusOr<std::string>&)> done) override {
    standby_->forwarder().Call(PathOf(MethodTaking(*request.GetDescriptor())), ToBuffer(request),
                               options_.OutboundToken(), head_tag, std::move(done));
  }

  void Serve(Protocol& other) override {
    protocol_ = &other;
    standby_->OnLeading();
  }

  void Run() override {
    Acceptor calls(*threads_, server_->c_server(), router_, kMostWaitingCalls);
    calls.Start([this] { EndOnePart(); });
    loop_->Run();
    stopper_.join();
  }

  void Stop() override {
    listener_.reset();
    // gRPC's shutdown answers CANCELLED to the calls that it has not yet given us, and Ray's
    // clients do not try those again. So first the connections go, with all calls on them.
    grpc_server_cancel_all_calls(server_->c_server());
    // It blocks until the connections have gone, for which the sockets must be polled.
    stopper_ = std::thread([this] {
      server_->Shutdown(gpr_inf_past(GPR_CLOCK_MONOTONIC));
      loop_->Post([this] { EndOnePart(); });
    });
  }

 private:
  void EndOnePart() {
    if (--parts_running_ == 0) loop_->Stop();
  }

  // Nothing unless the server itself knows the token.
  std::optional<Caller> CallerOf(const ServerCall& call) const {
    if (!options_.AsksForToken() || absl::StartsWith(call.path(), kHealthPrefix)) return Caller();
    const absl::string_view presented = call.Metadata(kAuthorizationKey);
    const bool may_read = PresentsToken(presented, options_.read_token);
    if (PresentsToken(presented, options_.token)) return Caller();
    if (may_read) return Caller{Access::kRead};
    auto credential = options_.identities ? options_.identities->Find(presented) : nullptr;
    return credential ? std::optional(Caller{Access::kFull, std::move(credential)}) : std::nullopt;
  }

  // Ray's protocol knows neither rights nor quotas.
  static absl::Status CheckForRay(const Caller& caller) {
    if (caller.access != Access::kFull)
      return absl::PermissionDeniedError("the read-only token is good only for gcs.v1");
    if (!caller.credential) return absl::OkStatus();
    const access::Identity& identity = caller.credential->identity;
    if (identity.quota == 0 && identity.MayEverything(access::Use::kWrite)) return absl::OkStatus();
    return Error(absl::StatusCode::kPermissionDenied, "identity ", Quoted(identity.name),
                 " has limits, and so is good only for gcs.v1");
  }

  std::unique_ptr<ServerCall::Handler> RefuseCaller(ServerCall& call, const Caller& caller,
                                                    const absl::Status& why) {
    if (dispatcher_ != nullptr) {
      dispatcher_->refusals().Note(caller.credential ? caller.credential->identity.name : "",
                                   "a call from " + call.peer(), why);
    }
    return Refuse(call, why);
  }

  static std::unique_ptr<ServerCall::Handler> Refuse(ServerCall& call, const absl::Status& status) {
    call.Finish(status);
    return nullptr;
  }

  std::unique_ptr<ServerCall::Handler> Route(ServerCall& call) {
    if (const std::optional<Caller> caller = CallerOf(call)) return Admit(call, *caller);
    if (reviews_ && !call.Metadata(kAuthorizationKey).empty()) return reviews_->Route(call);
    return RefuseCaller(call, {}, WrongToken());
  }

  std::unique_ptr<ServerCall::Handler> Admit(ServerCall& call, const Caller& caller) {
    if (own_callers_ && call.Metadata(kForwardedKey).empty() &&
        own_callers_->Include(call.authority(), call.peer())) {
      call.MarkAsOfHead(options_.head_tag);
    }
    if (protocol_ != nullptr) return RouteAsLeader(call, caller);
    if (standby_->forwarder().open_calls() < options_.max_calls ||
        absl::StartsWith(call.path(), kHealthPrefix) || call.path() == kSessionPath) {
      return standby_->Route(call);
    }
    return Refuse(call, Unavailable("this standby is forwarding ", options_.max_calls, " calls"));
  }

  std::unique_ptr<ServerCall::Handler> RouteStatus(ServerCall& call) {
    if (dispatcher_ == nullptr) {
      return Refuse(call,
                    Unavailable("the server is waiting for its store: ", trouble_().message()));
    }
    const Caller caller{Access::kStatus, CallerOf(call).value_or(Caller()).credential};
    if (call.path() == kSessionPath) return ServeSession(call, *dispatcher_, caller);
    return ServeMethod(call, *dispatcher_, *methods_.at(call.path()), caller);
  }

  std::unique_ptr<ServerCall::Handler> RouteAsLeader(ServerCall& call, const Caller& caller) {
    if (!dispatcher_->serves_only_history && protocol_->Serves(call.path())) {
      const absl::Status refusal = CheckForRay(caller);
      if (caller.credential) call.identity = caller.credential->identity.name;
      return refusal.ok() ? protocol_->Serve(call) : RefuseCaller(call, caller, refusal);
    }
    const auto found = methods_.find(call.path());
    if (dispatcher_->env().role.may_be_replaced &&
        (found == methods_.end() ? call.path() == kHealthCheckPath
                                 : !IsStatus(*found->second->rule))) {
      return Refuse(call, Unavailable("the server has lost touch with its store"));
    }
    if (found != methods_.end()) {
      Method& method = *found->second;
      if (dispatcher_->open_calls() < options_.max_calls ||
          method.rule->kind == v1::METHOD_KIND_SOFT) {
        return ServeMethod(call, *dispatcher_, method, caller);
      }
      return Refuse(call, Exhausted("the server has ", options_.max_calls,
                                    " calls open, which is its --max-calls"));
    }
    if (call.path() == kSessionPath) return ServeSession(call, *dispatcher_, caller);
    auto standard = ServeStandard(call, services_, *loop_, dispatcher_->env().role);
    if (!standard) {
      call.Finish(
          Error(absl::StatusCode::kUnimplemented, "there is no method ", Quoted(call.path())));
    }
    return standard;
  }

  const ListenOptions options_;
  HostPort address_;
  const std::function<absl::Status()> trouble_;
  std::optional<OwnCallers> own_callers_;
  Protocol* protocol_ = nullptr;  // Null until the server leads.
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  grpc::AsyncGenericService service_;
  std::optional<GrpcLoop> loop_;
  std::optional<IoThreads> threads_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<PortListener> listener_;
  std::thread stopper_;
  // gRPC's server and the Acceptor, each of which may still give the loop work.
  int parts_running_ = 2;
  std::optional<Standby> standby_;
  std::optional<TokenReviews> reviews_;
  Dispatcher* dispatcher_ = nullptr;
  absl::flat_hash_map<std::string, Method*> methods_;
  ServiceNames services_;
  const ServerCall::Router router_ = [this](ServerCall& call) { return Route(call); };
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Listen(
    const ListenOptions& options, std::function<absl::Status()> trouble) {
  GCS_RETURN_IF_ERROR(CheckToken(options.token));
  GCS_RETURN_IF_ERROR(CheckToken(options.read_token));

  auto server = std::make_unique<Server>(options, std::move(trouble));
  GCS_RETURN_IF_ERROR(server->Start(options));
  return server;
}

}  // namespace gcs::rpc
