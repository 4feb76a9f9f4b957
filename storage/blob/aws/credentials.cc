#include "storage/blob/aws/credentials.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/bytes.h"
#include "base/host_port.h"
#include "base/status.h"
#include "storage/blob/aws/credential_process.h"
#include "storage/blob/aws/endpoints.h"
#include "storage/blob/aws/instance_metadata.h"
#include "storage/blob/aws/profiles.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/http/token_service.h"

namespace gcs::blob {
namespace {

using Found = absl::StatusOr<AwsCredentials>;

constexpr int kMaxRoleChain = 8;
constexpr const char* kUnsupportedSources[] = {"sso_session", "sso_start_url", "login_session"};

Found From(absl::string_view source, Found found) {
  return found.ok() ? std::move(found) : CredentialsError(source, found.status());
}

Found ParseTemporary(const Document& grant, const char* token_field) {
  AwsCredentials credentials{grant["AccessKeyId"].text(), grant["SecretAccessKey"].text(),
                             grant[token_field].text()};
  if (credentials.key_id.empty() || credentials.secret.empty()) {
    return Unavailable("the reply has no keys");
  }
  if (!grant["Expiration"].text().empty()) {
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
    const bool assumes_role =
        Has(profile, {"role_arn"}) && !Has(profile, {"web_identity_token_file"});
    if (const std::string path = profiles_.Setting("web_identity_token_file");
        !path.empty() && !assumes_role) {
      const std::string role = profiles_.Setting("role_arn");
      if (role.empty()) return From(path, Invalid("AWS_ROLE_ARN is not set"));
      return From("web identity",
                  FromWebIdentity(path, role, profiles_.Setting("role_session_name")));
    }
    if (assumes_role || Has(profile, kUnsupportedSources) ||
        Has(profile, {"aws_access_key_id", "aws_secret_access_key", "credential_process"})) {
      return From("the profile " + Quoted(profile), FromProfile(profile, kMaxRoleChain));
    }
    if (!Variable("AWS_CREDENTIAL_FILE").empty())
      return From("the environment", Invalid("AWS_CREDENTIAL_FILE is not supported"));
    return ContainerUrl().empty() ? FromInstance() : From("the container", FromContainer());
  }

 private:
  std::string Variable(const char* name) const {
    return absl::StrCat(absl::StripAsciiWhitespace(options_.Variable(name)));
  }

  bool Has(const std::string& profile, absl::Span<const char* const> any_of) const {
    return std::ranges::any_of(
        any_of, [&](const char* name) { return !profiles_.Get(profile, name).empty(); });
  }

  Found FromEnvironment() const {
    AwsCredentials keys{Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
                        Variable("AWS_SESSION_TOKEN")};
    if (keys.session_token.empty()) keys.session_token = Variable("AWS_SECURITY_TOKEN");
    if (keys.key_id.empty()) return Invalid("AWS_ACCESS_KEY_ID is not set");
    if (keys.secret.empty()) return Invalid("AWS_SECRET_ACCESS_KEY is not set");
    return keys;
  }

  Found FromKeys(const std::string& profile) const {
    AwsCredentials keys{profiles_.Get(profile, "aws_access_key_id"),
                        profiles_.Get(profile, "aws_secret_access_key"),
                        profiles_.Get(profile, "aws_session_token")};
    if (keys.session_token.empty())
      keys.session_token = profiles_.Get(profile, "aws_security_token");
    if (!std::ranges::all_of(keys.key_id + keys.session_token, absl::ascii_isgraph)) {
      return Invalid(
          "its aws_access_key_id or aws_session_token has a space or a letter that is not ASCII");
    }
    if (!keys.key_id.empty() && !keys.secret.empty()) return keys;
    return Invalid(Quoted(profile),
                   " needs aws_access_key_id and aws_secret_access_key, role_arn or "
                   "credential_process");
  }

  Found FromProcess(const std::string& command) const {
    GCS_ASSIGN_OR_RETURN(const std::string output, RunCredentialProcess(options_, command));
    const Document grant = Document::FromJson(output).value_or(Document());
    if (grant["Version"].text() != "1") return Invalid("it did not print JSON of Version 1");
    return ParseTemporary(grant, "SessionToken");
  }

  // Leaves out the profile's role.
  Found FromOwnSource(const std::string& profile) const {
    for (const char* name : kUnsupportedSources) {
      if (!Has(profile, {name}) || Has(profile, {"aws_access_key_id"})) continue;
      return Invalid(name,
                     " is not supported; use another profile with `credential_process = aws "
                     "configure export-credentials --profile ",
                     profile, "`");
    }
    const std::string command = profiles_.Get(profile, "credential_process");
    if (command.empty()) return FromKeys(profile);
    Found found = FromProcess(command);
    return found.ok() ? std::move(found) : Within("credential_process", found.status());
  }

  Found FromProfile(const std::string& profile, int hops_left) {
    const auto setting = [&](const char* name) { return profiles_.Get(profile, name); };
    const std::string role = setting("role_arn");
    // A source that has keys gives those, even if it has a role too.
    if (role.empty() || (hops_left < kMaxRoleChain && Has(profile, {"aws_access_key_id"})))
      return FromOwnSource(profile);
    if (Has(profile, {"mfa_serial"})) return Invalid("mfa_serial is not supported");
    if (hops_left == 0) return Invalid("its source_profile goes round in circles");
    if (const std::string path = setting("web_identity_token_file"); !path.empty()) {
      return FromWebIdentity(path, role, setting("role_session_name"));
    }
    const std::string source = setting("source_profile");
    GCS_ASSIGN_OR_RETURN(const AwsCredentials signer,
                         source.empty()      ? FromNamedSource(setting("credential_source"))
                         : source == profile ? FromOwnSource(profile)
                                             : FromProfile(source, hops_left - 1));
    Fields form = {{"RoleArn", role}, {"RoleSessionName", setting("role_session_name")}};
    if (!setting("external_id").empty()) form["ExternalId"] = setting("external_id");
    if (!setting("duration_seconds").empty()) form["DurationSeconds"] = setting("duration_seconds");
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
    GCS_ASSIGN_OR_RETURN(const Endpoint sts, StsEndpoint(options_, profiles_));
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
    GCS_ASSIGN_OR_RETURN(
        const std::string reply,
        AskForCredentials(
            http_, {"GET", ContainerUrl(), {{"authorization", token}}, "", /*is_nearby=*/true}));
    return ParseTemporary(Document::FromJson(reply).value_or(Document()), "Token");
  }

  Found FromInstance() {
    GCS_ASSIGN_OR_RETURN(const std::string reply, FetchInstanceRole(http_, profiles_));
    return From("the metadata service",
                ParseTemporary(Document::FromJson(reply).value_or(Document()), "Token"));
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
