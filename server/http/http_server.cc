#include "server/http/http_server.h"

#include <httplib.h>
#include <sys/resource.h>

#include <thread>

#include "base/files.h"
#include "base/log.h"
#include "net/token.h"
#include "server/http/bounded_server.h"
#include "server/http/metrics.h"
#include "server/http/page_data.h"
#include "server/http/page_files.h"
#include "server/http/report.h"

namespace gcs::http {
namespace {

using httplib::Request;
using httplib::Response;

constexpr int kNiceness = 5;
constexpr char kText[] = "text/plain; charset=utf-8";
constexpr char kJson[] = "application/json";
constexpr std::pair<const char*, absl::StatusOr<Json> (*)(const Query&)> kPageRoutes[] = {
    {"/page/overview", Overview}, {"/page/namespaces", Namespaces}, {"/page/records", Records},
    {"/page/record", Record},     {"/page/history", History},       {"/page/timeline", Timeline},
    {"/page/changes", Changes}};

void Reply(const absl::StatusOr<std::string>& body, const char* type, Response& response) {
  if (body.ok()) return response.set_content(*body, type);
  const absl::Status& status = body.status();
  response.status = absl::IsInvalidArgument(status)                          ? 400
                    : absl::IsUnauthenticated(status)                        ? 401
                    : absl::IsNotFound(status) || absl::IsOutOfRange(status) ? 404
                                                                             : 503;
  if (response.status == 401) response.set_header("WWW-Authenticate", "Bearer");
  response.set_content(absl::StrCat(status.message(), "\n"), kText);
}

void ReplyToProbe(const absl::Status& status, Response& response) {
  Reply(status.ok() ? absl::StatusOr<std::string>("ok\n") : status, kText, response);
}

class Server final : public HttpServer {
 public:
  Server(rpc::ListenOptions access, std::string head_id, LoopInspector& inspector)
      : access_(std::move(access)), head_id_(std::move(head_id)), inspector_(inspector) {}

  ~Server() override {
    if (!thread_.joinable()) return;
    // Until it runs, it would not notice.
    while (!server_.is_running() && !has_ended_) std::this_thread::yield();
    server_.stop();
    thread_.join();
  }

  absl::Status Listen(HostPort address) {
    if (!access_.tls.empty()) GCS_RETURN_IF_ERROR(server_.UseTls(access_.tls));
    Configure();
    AddRoutes();
    const std::string wanted = address.ToString();
    errno = EADDRNOTAVAIL;
    if (address.port == 0) {
      address.port = server_.bind_to_any_port(address.host);
    } else if (!server_.bind_to_port(address.host, address.port)) {
      address.port = -1;
    }
    if (address.port < 0) return FileError("listen for HTTP on", wanted);
    thread_ = std::thread([this] {
      // On Linux, this concerns the one thread and those that it starts.
      setpriority(PRIO_PROCESS, 0, kNiceness);
      if (!server_.listen_after_bind())
        Log(Severity::kError, "the HTTP port has failed, and is closed");
      has_ended_ = true;
    });
    Log(Severity::kInfo, "the status page is at ", access_.tls.empty() ? "http://" : "https://",
        address.ToString());
    return absl::OkStatus();
  }

 private:
  void Configure() {
    // The default would let a second server share the port.
    server_.set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    server_.set_tcp_nodelay(true);
    server_.set_default_headers(
        {{"Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"}});
    // This comes before a body is read.
    server_.set_pre_routing_handler([](const Request& request, Response& response) {
      using Result = httplib::Server::HandlerResponse;
      if (request.method == "GET" || request.method == "HEAD") return Result::Unhandled;
      response.status = 405;
      response.set_header("Allow", "GET, HEAD");
      return Result::Handled;
    });
  }

  void AddRoutes() {
    for (const PageFile& file : PageFiles()) {
      server_.Get(file.path, [&file](const Request& /*request*/, Response& response) {
        response.set_content(file.content, file.type);
      });
    }
    server_.Get("/healthz", [this](const Request& /*request*/, Response& response) {
      const absl::Status status = CheckReady(inspector_, {});
      ReplyToProbe(absl::IsDeadlineExceeded(status) ? status : absl::OkStatus(), response);
    });
    server_.Get("/readyz", [this](const Request& request, Response& response) {
      Demands demands{.must_lead = request.has_param("leader")};
      if (request.has_param("head")) demands.live_node = head_id_;
      const absl::Status status = CheckReady(inspector_, demands);
      const bool may_know_why = status.ok() || Admit(request).ok();
      ReplyToProbe(may_know_why ? status : Unavailable("not ready"), response);
    });
    AddGuarded("/metrics", "text/plain; version=0.0.4; charset=utf-8",
               [this](const Request& /*request*/) { return RenderMetrics(inspector_); });
    for (const auto& [path, answer] : kPageRoutes) {
      AddGuarded(
          path, kJson, [this, answer](const Request& request) -> absl::StatusOr<std::string> {
            GCS_ASSIGN_OR_RETURN(const Json json, answer({inspector_, request.params}));
            return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
          });
    }
  }

  void AddGuarded(const char* path, const char* type,
                  std::function<absl::StatusOr<std::string>(const Request&)> render) {
    server_.Get(
        path, [this, type, render = std::move(render)](const Request& request, Response& response) {
          const absl::Status admission = Admit(request);
          Reply(admission.ok() ? render(request) : admission, type, response);
        });
  }

  absl::Status Admit(const Request& request) const {
    if (!access_.tls.ca.empty() && SSL_get0_peer_certificate(request.ssl) == nullptr) {
      return absl::UnauthenticatedError("this server asks for a client certificate");
    }
    const std::string presented = request.get_header_value("Authorization");
    if (!access_.AsksForToken() || PresentsToken(presented, access_.token) ||
        PresentsToken(presented, access_.read_token)) {
      return absl::OkStatus();
    }
    if (const auto credential =
            access_.identities ? access_.identities->Find(presented) : nullptr) {
      if (credential->identity.MayEverything(access::Use::kRead)) return absl::OkStatus();
      return absl::UnauthenticatedError(
          "this page is only for an identity that may read everything");
    }
    if (access_.authority && !presented.empty()) {
      const bool is_good =
          access_.authority->Recall(presented) == rpc::TokenAuthority::Memory::kGood;
      return is_good ? absl::OkStatus() : access_.authority->Review(presented);
    }
    return absl::UnauthenticatedError("the token is missing or wrong");
  }

  const rpc::ListenOptions access_;
  const std::string head_id_;
  LoopInspector& inspector_;
  BoundedServer server_;
  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const HostPort& address,
                                                              const rpc::ListenOptions& access,
                                                              const std::string& head_id,
                                                              LoopInspector& inspector) {
  auto server = std::make_unique<Server>(access, head_id, inspector);
  GCS_RETURN_IF_ERROR(server->Listen(address));
  return server;
}

}  // namespace gcs::http
