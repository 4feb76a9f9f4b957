#include "server/kubernetes/api_server.h"

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "net/token.h"
#include "storage/blob/http/http.h"

namespace gcs::kubernetes {
namespace {

using Json = nlohmann::json;

constexpr char kVerb[] = "ray:write";
constexpr absl::Duration kTimeout = absl::Seconds(5);

// It trusts only the cluster's authority, whatever the process's variables say.
blob::Options TrustingOnly(const std::string& ca_file) {
  return {.environment = [ca_file](const std::string& name) {
    return name == "SSL_CERT_FILE" ? std::optional(ca_file) : std::nullopt;
  }};
}

std::string Request(const char* group, const char* kind, const Json& spec) {
  return Json{{"apiVersion", absl::StrCat(group, "/v1")}, {"kind", kind}, {"spec", spec}}.dump(
      -1, ' ', false, Json::error_handler_t::replace);
}

absl::StatusOr<Json> StatusIn(const absl::StatusOr<std::string>& reply) {
  if (!reply.ok()) return Unavailable("cannot ask Kubernetes: ", reply.status().message());
  const Json whole = Json::parse(*reply, nullptr, /*allow_exceptions=*/false);
  if (whole.contains("status") && whole["status"].is_object()) return whole["status"];
  return Unavailable("Kubernetes has answered a review without a status");
}

// Null if it is absent.
Json Field(const Json& object, const char* name) {
  return object.contains(name) ? object[name] : Json();
}

}  // namespace

ApiServer::ApiServer(const HostPort& address, const std::string& account)
    : url_("https://" + address.ToString()),
      token_file_(account + "/token"),
      http_(std::make_unique<blob::Http>(TrustingOnly(account + "/ca.crt"))) {}

ApiServer::~ApiServer() = default;

absl::StatusOr<std::string> ApiServer::Post(const char* path, const std::string& body) const {
  // The kubelet replaces it before it expires.
  GCS_ASSIGN_OR_RETURN(const std::string token, ReadToken(token_file_));
  GCS_ASSIGN_OR_RETURN(blob::HttpResponse response,
                       http_->Send({.method = "POST",
                                    .url = url_ + path,
                                    .headers = {{kAuthorizationKey, Bearer(token)},
                                                {"content-type", "application/json"}},
                                    .body = body,
                                    .is_nearby = true,
                                    .timeout = kTimeout}));
  if (response.ok()) return std::move(response.body);
  return response.ToError(response.code == 403
                              ? absl::StrCat("this pod's service account may not post to ", path)
                              : path);
}

absl::Status ApiServer::Review(absl::string_view token, const Cluster& cluster) const {
  GCS_ASSIGN_OR_RETURN(const Json identity,
                       StatusIn(Post("/apis/authentication.k8s.io/v1/tokenreviews",
                                     Request("authentication.k8s.io", "TokenReview",
                                             {{"token", std::string(token)}}))));
  const Json user = Field(identity, "user");
  const Json name = Field(user, "username");
  if (Field(identity, "authenticated") != true || !name.is_string())
    return absl::UnauthenticatedError("Kubernetes does not know it");

  Json spec = {{"user", name},
               {"resourceAttributes",
                {{"group", "ray.io"},
                 {"resource", "rayclusters"},
                 {"verb", kVerb},
                 {"namespace", cluster.name_space},
                 {"name", cluster.name}}}};
  for (const char* part : {"uid", "groups", "extra"}) {
    if (user.contains(part)) spec[part] = user[part];
  }
  GCS_ASSIGN_OR_RETURN(
      const Json access,
      StatusIn(Post("/apis/authorization.k8s.io/v1/subjectaccessreviews",
                    Request("authorization.k8s.io", "SubjectAccessReview", spec))));
  if (Field(access, "allowed") == true) return absl::OkStatus();
  return absl::UnauthenticatedError(absl::StrCat(Quoted(name.get<std::string>()),
                                                 " lacks the verb ", kVerb, " on the RayCluster ",
                                                 cluster.name_space, "/", cluster.name));
}

}  // namespace gcs::kubernetes
