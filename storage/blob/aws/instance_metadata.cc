#include "storage/blob/aws/instance_metadata.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "storage/blob/http/retry.h"
#include "storage/blob/http/token_service.h"

namespace gcs::blob {
namespace {

constexpr char kNoOther[] = "no credentials in the environment or the shared AWS files, and ";
// The service may come up a few seconds after its pod.
constexpr int kAttempts = 6;

absl::StatusOr<Endpoint> ChooseAddress(const AwsProfiles& profiles) {
  std::string address = profiles.Setting("ec2_metadata_service_endpoint");
  if (address.empty()) {
    const bool is_ipv6 =
        absl::EqualsIgnoreCase(profiles.Setting("ec2_metadata_service_endpoint_mode"), "ipv6");
    address = is_ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
  }
  return Endpoint::Parse(address, "AWS_EC2_METADATA_SERVICE_ENDPOINT");
}

// `request` is left with the session's token and the address of the list of roles.
absl::StatusOr<HttpResponse> ListRoles(Http& http, const Endpoint& service, bool needs_session,
                                       HttpRequest& request) {
  request.method = "PUT";
  request.url = service.ToString() + "/latest/api/token";
  request.headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}};
  absl::StatusOr<HttpResponse> session = http.Send(request);
  if (session.ok() && absl::IsUnavailable(session->ToError(""))) return session;
  // The first version of the service has no sessions.
  const bool has_session = session.ok() && session->ok();
  if (!has_session && needs_session) {
    return Unavailable("it gives no session token, and ec2_metadata_v1_disabled is set");
  }
  request.method = "GET";
  request.url = service.ToString() + "/latest/meta-data/iam/security-credentials/";
  request.headers = {{"x-aws-ec2-metadata-token", has_session ? session->body : ""}};
  GCS_ASSIGN_OR_RETURN(HttpResponse roles, http.Send(request));
  if (session.ok() || roles.code != 401) return roles;
  return Unavailable(
      "it wants a session token, and does not answer the request for one; in a "
      "container, raise the instance's http-put-response-hop-limit to 2");
}

}  // namespace

absl::StatusOr<std::string> FetchInstanceRole(Http& http, const AwsProfiles& profiles) {
  const auto absent = [](const auto&... cause) {
    return Error(absl::StatusCode::kUnauthenticated, kNoOther, cause...);
  };
  if (profiles.IsOn("ec2_metadata_disabled")) return absent("AWS_EC2_METADATA_DISABLED is set");
  GCS_ASSIGN_OR_RETURN(const Endpoint service, ChooseAddress(profiles));
  int seconds = 0;
  if (!absl::SimpleAtoi(profiles.Setting("metadata_service_timeout"), &seconds)) seconds = 1;
  HttpRequest request{.is_nearby = true, .timeout = absl::Seconds(std::max(seconds, 1))};
  const absl::StatusOr<HttpResponse> roles = Retry(
      http.options(),
      [&] { return ListRoles(http, service, profiles.IsOn("ec2_metadata_v1_disabled"), request); },
      kAttempts);
  if (absl::IsUnavailable(roles.status()))
    return absent("there is no metadata service to use (", roles.status().message(), ")");
  GCS_RETURN_IF_ERROR(roles.status());
  if (roles->code == 404) return absent("the instance has no role");
  if (!roles->ok()) return CredentialsError("the metadata service", roles->ToError(""));
  request.url += roles->body.substr(0, roles->body.find_first_of("\r\n"));
  request.timeout = {};
  absl::StatusOr<std::string> grant = AskForCredentials(http, request);
  if (!grant.ok()) return CredentialsError("the metadata service", grant.status());
  return grant;
}

}  // namespace gcs::blob
