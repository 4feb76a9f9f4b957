#include "server/rpc/grpc_server.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <netdb.h>
#include <sys/socket.h>

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/token.h"
#include "server/rpc/handlers.h"
#include "server/rpc/protocol.h"
#include "server/rpc/standard_services.h"

namespace gcs::rpc {
namespace {

constexpr char kSessionService[] = "gcs.v1.SessionService";
constexpr char kHealthPrefix[] = "/grpc.health.v1.Health/";
constexpr char kSessionPath[] = "/gcs.v1.SessionService/Connect";

// gRPC only logs why it cannot listen, so this tries first.
absl::Status CheckCanListen(const HostPort& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(address.host.c_str(), absl::StrCat(address.port).c_str(), &hints, &found);
  if (error != 0)
    return Invalid("cannot listen on ", address.ToString(), ": ", gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  absl::Status status;
  bool any = false;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    const FileDescriptor probe(socket(one->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (bind(probe.get(), one->ai_addr, one->ai_addrlen) == 0) {
      any = true;
      continue;
    }
    const bool taken = errno == EADDRINUSE;
    status = FileError("listen on", address.ToString());
    if (taken) return status;
  }
  return any ? absl::OkStatus() : status;
}

int AsArgument(uint64_t number) { return static_cast<int>(std::min<uint64_t>(number, INT_MAX)); }

class Server final : public GrpcServer {
 public:
  explicit Server(const ListenOptions& options)
      : address_(options.address), token_(options.token) {}

  ~Server() override {
    if (server_) server_->Shutdown(gpr_inf_past(GPR_CLOCK_MONOTONIC));
  }

  absl::Status Start(const ListenOptions& options) {
    GCS_ASSIGN_OR_RETURN(const auto credentials, ServerCredentials(options.tls));
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address_.ToString(), credentials, &address_.port);
    builder.RegisterAsyncGenericService(&service_);
    builder.SetMaxReceiveMessageSize(AsArgument(options.max_request_bytes));
    // Otherwise a second server could quietly share the port.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS,
                               AsArgument(absl::ToInt64Milliseconds(options.keepalive_period)));
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                               AsArgument(absl::ToInt64Milliseconds(options.keepalive_timeout)));
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    loop_.emplace(builder.AddCompletionQueue());
    const std::string wanted = address_.ToString();
    server_ = builder.BuildAndStart();
    if (server_) return absl::OkStatus();
    return Unavailable(
        "cannot listen on ", wanted,
        options.tls.empty() ? "" : "; do the TLS certificate and key belong together?");
  }

  HostPort address() const override { return address_; }
  GrpcLoop& loop() override { return *loop_; }

  void AddProtocol(Protocol& protocol) override { protocol_ = &protocol; }

  void Serve(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    services_.insert(kSessionService);
    AddStandardServices(services_);
    for (Method& method : dispatcher.methods()) {
      const std::string& service = method.rule->method->service()->full_name();
      services_.insert(service);
      methods_[absl::StrCat("/", service, "/", method.rule->method->name())] = &method;
    }
    ServerCall::AcceptAll(*loop_, service_, router_);
  }

  void Run() override { loop_->Run(); }

  void Shutdown() override {
    server_->Shutdown(gpr_inf_past(GPR_CLOCK_MONOTONIC));
    loop_->Post([this] {
      if (protocol_ != nullptr) protocol_->Stop();
      loop_->Stop();
    });
  }

 private:
  std::unique_ptr<ServerCall::Handler> Route(ServerCall& call) {
    if (!token_.empty() && !PresentsToken(call.Metadata(kAuthorizationKey), token_) &&
        !absl::StartsWith(call.path(), kHealthPrefix)) {
      // Ray's clients know it by these words.
      call.Finish(absl::UnauthenticatedError(
          "InvalidAuthToken: Authentication token is missing or incorrect"));
      return nullptr;
    }
    if (protocol_ != nullptr && protocol_->Serves(call.path())) return protocol_->Serve(call);
    if (const auto found = methods_.find(call.path()); found != methods_.end()) {
      return ServeMethod(call, *dispatcher_, *found->second);
    }
    if (call.path() == kSessionPath) return ServeSession(call, *dispatcher_);
    auto standard = ServeStandard(call, services_);
    if (!standard) {
      call.Finish(
          Error(absl::StatusCode::kUnimplemented, "there is no method ", Quoted(call.path())));
    }
    return standard;
  }

  HostPort address_;
  const std::string token_;
  Protocol* protocol_ = nullptr;
  grpc::AsyncGenericService service_;
  std::optional<GrpcLoop> loop_;
  std::unique_ptr<grpc::Server> server_;
  Dispatcher* dispatcher_ = nullptr;
  absl::flat_hash_map<std::string, Method*> methods_;
  ServiceNames services_;
  const ServerCall::Router router_ = [this](ServerCall& call) { return Route(call); };
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Listen(const ListenOptions& options) {
  GCS_RETURN_IF_ERROR(CheckToken(options.token));
  GCS_RETURN_IF_ERROR(CheckCanListen(options.address));
  auto server = std::make_unique<Server>(options);
  GCS_RETURN_IF_ERROR(server->Start(options));
  return server;
}

}  // namespace gcs::rpc
