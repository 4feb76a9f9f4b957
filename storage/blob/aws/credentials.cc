#include "storage/blob/aws/credentials.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/host_port.h"
#include "base/status.h"
#include "storage/blob/aws/profiles.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/http/token_service.h"

namespace gcs::blob {
namespace {

using Found = absl::StatusOr<AwsCredentials>;

constexpr int kMaxRoleChain = 8;

Found From(absl::string_view source, Found found) {
  return found.ok() ? std::move(found) : CredentialsError(source, found.status());
}

Found ParseTemporary(const Document& grant, const char* token_field) {
  AwsCredentials credentials{grant["AccessKeyId"].text(), grant["SecretAccessKey"].text(),
                             grant[token_field].text()};
  if (credentials.key_id.empty() || credentials.secret.empty()) {
    return Unavailable("the reply has no keys");
  }
  if (grant["Expiration"].exists()) {
    GCS_ASSIGN_OR_RETURN(credentials.expiry, grant["Expiration"].ToTime());
  }
  return credentials;
}

// Whoever answers there is sent a token, so without TLS it must be on this machine.
bool IsSafeForContainer(const Endpoint& endpoint) {
  const HostPort address = HostPort::Parse(endpoint.host, 0).value_or(HostPort());
  const std::string& host = address.host;
  return endpoint.scheme == "https" || address.IsLoopback() || host == "169.254.170.2" ||
         host == "169.254.170.23" || host == "fd00:ec2::23";
}

class Chain {
 public:
  Chain(Http& http, AwsProfiles profiles)
      : http_(http), options_(http.options()), profiles_(std::move(profiles)) {}

  Found Fetch() {
    if (!Variable("AWS_ACCESS_KEY_ID").empty()) return From("the environment", FromEnvironment());
    const std::string& profile = profiles_.chosen();
    for (const char* name : {"aws_access_key_id", "aws_secret_access_key", "role_arn",
                             "credential_process", "sso_session", "sso_start_url"}) {
      if (profiles_.Get(profile, name).empty()) continue;
      return From("the profile " + Quoted(profile), FromProfile(profile, kMaxRoleChain));
    }
    if (const std::string path = Variable("AWS_WEB_IDENTITY_TOKEN_FILE"); !path.empty()) {
      if (Variable("AWS_ROLE_ARN").empty()) return From(path, Invalid("AWS_ROLE_ARN is not set"));
      return From("web identity", FromWebIdentity(path, Variable("AWS_ROLE_ARN"),
                                                  Variable("AWS_ROLE_SESSION_NAME")));
    }
    return ContainerUrl().empty() ? FromInstance() : From("the container", FromContainer());
  }

 private:
  std::string Variable(const char* name) const {
    return absl::StrCat(absl::StripAsciiWhitespace(options_.Variable(name)));
  }

  Found FromEnvironment() const {
    AwsCredentials keys{Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
                        Variable("AWS_SESSION_TOKEN")};
    if (keys.key_id.empty()) return Invalid("AWS_ACCESS_KEY_ID is not set");
    if (keys.secret.empty()) return Invalid("AWS_SECRET_ACCESS_KEY is not set");
    return keys;
  }

  Found FromKeys(const std::string& profile) const {
    AwsCredentials keys{profiles_.Get(profile, "aws_access_key_id"),
                        profiles_.Get(profile, "aws_secret_access_key"),
                        profiles_.Get(profile, "aws_session_token")};
    if (!std::ranges::all_of(keys.key_id + keys.session_token, absl::ascii_isgraph)) {
      return Invalid(
          "its aws_access_key_id or aws_session_token has a space or a letter that is not ASCII");
    }
    if (!keys.key_id.empty() && !keys.secret.empty()) return keys;
    return Invalid(Quoted(profile),
                   " needs aws_access_key_id and aws_secret_access_key, or role_arn; "
                   "credential_process and single sign-on are not supported");
  }

  Found FromProfile(const std::string& profile, int hops_left) {
    const auto setting = [&](const char* name) { return profiles_.Get(profile, name); };
    const std::string role = setting("role_arn");
    if (role.empty()) return FromKeys(profile);
    if (hops_left == 0) return Invalid("its source_profile goes round in circles");
    if (const std::string path = setting("web_identity_token_file"); !path.empty()) {
      return FromWebIdentity(path, role, setting("role_session_name"));
    }
    const std::string source = setting("source_profile");
    GCS_ASSIGN_OR_RETURN(const AwsCredentials signer,
                         source.empty()      ? FromNamedSource(setting("credential_source"))
                         : source == profile ? FromKeys(profile)
                                             : FromProfile(source, hops_left - 1));
    Fields form = {{"RoleArn", role}, {"RoleSessionName", setting("role_session_name")}};
    if (!setting("external_id").empty()) form["ExternalId"] = setting("external_id");
    return AssumeRole("AssumeRole", std::move(form), &signer);
  }

  Found FromNamedSource(const std::string& name) {
    if (name == "Environment") return FromEnvironment();
    if (name == "EcsContainer") return FromContainer();
    if (name == "Ec2InstanceMetadata") return FromInstance();
    return Invalid("role_arn needs source_profile, credential_source or web_identity_token_file");
  }

  Found FromWebIdentity(const std::string& path, const std::string& role,
                        const std::string& session) {
    GCS_ASSIGN_OR_RETURN(const std::string token, ReadToken(path));
    return AssumeRole(
        "AssumeRoleWithWebIdentity",
        {{"RoleArn", role}, {"RoleSessionName", session}, {"WebIdentityToken", token}}, nullptr);
  }

  Found AssumeRole(const std::string& action, Fields form, const AwsCredentials* signer) {
    form.insert({{"Action", action}, {"Version", "2011-06-15"}});
    if (form["RoleSessionName"].empty()) form["RoleSessionName"] = "gcs";
    GCS_ASSIGN_OR_RETURN(const auto custom, profiles_.CustomEndpoint(options_, "STS"));
    const Endpoint sts = custom.value_or(Endpoint{"https", AmazonHost("sts", profiles_.region())});
    const std::string body = EncodeQuery(form);
    const Fields headers = {{"content-type", "application/x-www-form-urlencoded"}};
    HttpRequest request{"POST", sts.ToString() + "/", headers, body};
    if (signer != nullptr) {
      request = Sign({"POST", sts, "/", {}, headers, body}, "sts", profiles_.region(), *signer,
                     options_.now());
    }
    GCS_ASSIGN_OR_RETURN(const std::string reply, AskForCredentials(http_, request));
    const Document grant = Document::FromXml(reply).value_or(Document());
    return ParseTemporary(grant[action + "Response"][action + "Result"]["Credentials"],
                          "SessionToken");
  }

  std::string ContainerUrl() const {
    const std::string path = Variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    if (path.empty()) return Variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    const std::string service = Variable("GCS_AWS_CONTAINER_URL");
    return (service.empty() ? "http://169.254.170.2" : service) + path;
  }

  Found FromContainer() {
    GCS_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(ContainerUrl(), "its address"));
    if (!IsSafeForContainer(endpoint))
      return Invalid(endpoint.host, " is not local, and needs https");
    std::string token = Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (const std::string path = Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
        !path.empty()) {
      GCS_ASSIGN_OR_RETURN(token, ReadToken(path));
    }
    return FetchNearby(ContainerUrl(), {{"authorization", token}});
  }

  Found FromInstance() {
    constexpr char kNoOther[] = "no credentials in the environment or the shared AWS files, and ";
    if (absl::EqualsIgnoreCase(Variable("AWS_EC2_METADATA_DISABLED"), "true")) {
      return Error(absl::StatusCode::kUnauthenticated, kNoOther,
                   "AWS_EC2_METADATA_DISABLED is set");
    }
    constexpr char kSetting[] = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    const std::string address = Variable(kSetting);
    GCS_ASSIGN_OR_RETURN(
        const Endpoint service,
        Endpoint::Parse(address.empty() ? "http://169.254.169.254" : address, kSetting));
    const HttpRequest request{.method = "PUT",
                              .url = service.ToString() + "/latest/api/token",
                              .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}},
                              .is_nearby = true};
    GCS_ASSIGN_OR_RETURN(const HttpResponse session, FindMetadataService(http_, request, kNoOther));
    return From("the metadata service", FromInstanceRole(service, session));
  }

  Found FromInstanceRole(const Endpoint& service, const HttpResponse& session) {
    if (absl::IsUnavailable(session.ToError(""))) return session.ToError("");
    // The first version of the service has no sessions.
    const Fields headers = {{"x-aws-ec2-metadata-token", session.ok() ? session.body : ""}};
    const std::string roles = service.ToString() + "/latest/meta-data/iam/security-credentials/";
    GCS_ASSIGN_OR_RETURN(const std::string names,
                         AskForCredentials(http_, {"GET", roles, headers, "", /*is_nearby=*/true}));
    return FetchNearby(roles + names.substr(0, names.find_first_of("\r\n")), headers);
  }

  Found FetchNearby(const std::string& url, const Fields& headers) {
    GCS_ASSIGN_OR_RETURN(const std::string reply,
                         AskForCredentials(http_, {"GET", url, headers, "", /*is_nearby=*/true}));
    return ParseTemporary(Document::FromJson(reply).value_or(Document()), "Token");
  }

  Http& http_;
  const Options& options_;
  const AwsProfiles profiles_;
};

}  // namespace

absl::StatusOr<AwsCredentials> FetchAwsCredentials(Http& http) {
  absl::StatusOr<AwsProfiles> profiles = AwsProfiles::Load(http.options());
  if (!profiles.ok()) return CredentialsError("the shared AWS files", profiles.status());
  return Chain(http, *std::move(profiles)).Fetch();
}

}  // namespace gcs::blob
