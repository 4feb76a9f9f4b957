#include "storage/blob/google/credentials.h"

#include <unistd.h>

#include <jwt/jwt.hpp>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/http/token_service.h"

namespace gcs::blob {
namespace {

constexpr char kStorageScope[] = "https://www.googleapis.com/auth/devstorage.read_write";
constexpr char kCloudScope[] = "https://www.googleapis.com/auth/cloud-platform";
constexpr char kDefaultTokenUrl[] = "https://oauth2.googleapis.com/token";
constexpr char kNoFile[] =
    "no credentials: GOOGLE_APPLICATION_CREDENTIALS is not set, gcloud has no default file, and ";
constexpr char kImpersonationUrl[] = "service_account_impersonation_url";
constexpr int64_t kAssertionSeconds = 3600;

absl::Status Require(const Document& file, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (file[name].text().empty()) return Invalid("it has no ", name);
  }
  return absl::OkStatus();
}

absl::StatusOr<Document> ReadJson(const std::string& path) {
  GCS_ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  return Document::FromJson(text);
}

std::string TokenUrl(const Options& options, const Document& file) {
  for (const std::string& url : {options.Variable("GCS_GOOGLE_TOKEN_URL"), file["token_url"].text(),
                                 file["token_uri"].text()}) {
    if (!url.empty()) return url;
  }
  return kDefaultTokenUrl;
}

absl::StatusOr<GoogleCredentials> ParseGrant(const Options& options,
                                             const absl::StatusOr<std::string>& body) {
  GCS_RETURN_IF_ERROR(body.status());
  const Document grant = Document::FromJson(*body).value_or(Document());
  if (grant["access_token"].text().empty()) return Unavailable("the reply has no access_token");
  const uint64_t seconds = grant["expires_in"].ToNumber().value_or(kAssertionSeconds);
  return GoogleCredentials{grant["access_token"].text(), options.now() + absl::Seconds(seconds)};
}

absl::StatusOr<std::string> SignAssertion(const Options& options, const Document& file,
                                          const char* scope) try {
  const int64_t now = absl::ToUnixSeconds(options.now());
  jwt::jwt_object assertion{jwt::params::algorithm("RS256"),
                            jwt::params::secret(file["private_key"].text())};
  if (file["private_key_id"].exists()) {
    assertion.header().add_header("kid", file["private_key_id"].text());
  }
  assertion.add_claim("iss", file["client_email"].text())
      .add_claim("scope", std::string(scope))
      .add_claim("aud", TokenUrl(options, file))
      .add_claim("iat", now)
      .add_claim("exp", now + kAssertionSeconds);
  return assertion.signature();
} catch (const std::exception&) {
  return Invalid("its private_key is not an RSA key in PEM form");
}

absl::StatusOr<GoogleCredentials> FromServiceAccount(Http& http, const Document& file,
                                                     const char* scope) {
  GCS_RETURN_IF_ERROR(Require(file, {"client_email", "private_key"}));
  GCS_ASSIGN_OR_RETURN(const std::string assertion, SignAssertion(http.options(), file, scope));
  const Fields form = {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                       {"assertion", assertion}};
  return ParseGrant(http.options(), PostForm(http, TokenUrl(http.options(), file), form));
}

absl::StatusOr<GoogleCredentials> FromUser(Http& http, const Document& file) {
  GCS_RETURN_IF_ERROR(Require(file, {"client_id", "client_secret", "refresh_token"}));
  Fields form = {{"grant_type", "refresh_token"}};
  for (const char* name : {"client_id", "client_secret", "refresh_token"}) {
    form[name] = file[name].text();
  }
  return ParseGrant(http.options(), PostForm(http, TokenUrl(http.options(), file), form));
}

// An external account names its client, if it has one, as HTTP's basic login does.
absl::StatusOr<GoogleCredentials> AskAsClient(Http& http, const Document& file,
                                              const Fields& form) {
  Fields headers = {{"content-type", "application/x-www-form-urlencoded"}};
  if (const std::string& client = file["client_id"].text(); !client.empty())
    headers["authorization"] =
        "Basic " + absl::Base64Escape(client + ":" + file["client_secret"].text());
  return ParseGrant(http.options(), AskForCredentials(http, {"POST", TokenUrl(http.options(), file),
                                                             headers, EncodeQuery(form)}));
}

absl::StatusOr<GoogleCredentials> FromExternalUser(Http& http, const Document& file) {
  GCS_RETURN_IF_ERROR(Require(file, {"client_id", "client_secret", "refresh_token", "token_url"}));
  return AskAsClient(
      http, file,
      {{"grant_type", "refresh_token"}, {"refresh_token", file["refresh_token"].text()}});
}

absl::StatusOr<std::string> ReadSubjectToken(Http& http, const Document& source) {
  for (const char* name : {"environment_id", "executable", "certificate"}) {
    if (source[name].exists())
      return Invalid("a credential_source with ", name, " is not supported; use a file or a url");
  }
  const std::string& path = source["file"].text();
  if (path.empty() && !source["url"].exists())
    return Invalid("its credential_source must name a file or a url");
  const bool is_json = source["format"]["type"].text() == "json";
  if (!path.empty() && !is_json) return ReadToken(path);
  HttpRequest request{"GET", source["url"].text()};
  for (const Document& header : source["headers"].children())
    request.headers[absl::AsciiStrToLower(header.name())] = header.text();
  GCS_ASSIGN_OR_RETURN(const std::string text,
                       path.empty() ? AskForCredentials(http, request) : ReadText(path));
  if (!is_json) return std::string(absl::StripAsciiWhitespace(text));
  const std::string& field = source["format"]["subject_token_field_name"].text();
  const absl::StatusOr<Document> wrapper = Document::FromJson(text);
  GCS_RETURN_IF_ERROR(Within(path.empty() ? "its url's reply" : path,
                             wrapper.ok() ? Require(*wrapper, {field.c_str()}) : wrapper.status()));
  return (*wrapper)[field].text();
}

absl::StatusOr<GoogleCredentials> Impersonate(Http& http, const Document& file, const char* scope,
                                              const GoogleCredentials& source) {
  const Fields headers = {{"authorization", "Bearer " + source.token},
                          {"content-type", "application/json"}};
  const uint64_t seconds =
      file["service_account_impersonation"]["token_lifetime_seconds"].ToNumber().value_or(
          kAssertionSeconds);
  nlohmann::json request = {{"scope", {scope}}, {"lifetime", absl::StrCat(seconds, "s")}};
  for (const Document* delegate : file.All("delegates"))
    request["delegates"].push_back(delegate->text());
  GCS_ASSIGN_OR_RETURN(
      const std::string body,
      AskForCredentials(http, {"POST", file[kImpersonationUrl].text(), headers, request.dump()}));
  GCS_ASSIGN_OR_RETURN(const Document grant, Document::FromJson(body));
  GCS_RETURN_IF_ERROR(Within("the reply", Require(grant, {"accessToken"})));
  GCS_ASSIGN_OR_RETURN(const absl::Time expiry, grant["expireTime"].ToTime());
  return GoogleCredentials{grant["accessToken"].text(), expiry};
}

absl::StatusOr<GoogleCredentials> FromExternalAccount(Http& http, const Document& file,
                                                      const char* scope) {
  GCS_RETURN_IF_ERROR(Require(file, {"audience", "subject_token_type", "token_url"}));
  GCS_ASSIGN_OR_RETURN(const std::string subject,
                       ReadSubjectToken(http, file["credential_source"]));
  const bool impersonates = !file[kImpersonationUrl].text().empty();
  Fields form = {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                 {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                 {"audience", file["audience"].text()},
                 {"scope", impersonates ? kCloudScope : scope},
                 {"subject_token", subject},
                 {"subject_token_type", file["subject_token_type"].text()}};
  if (const std::string& project = file["workforce_pool_user_project"].text(); !project.empty()) {
    form["options"] = absl::StrCat(R"({"userProject":")", project, R"("})");
  }
  GCS_ASSIGN_OR_RETURN(GoogleCredentials federated, AskAsClient(http, file, form));
  if (!impersonates) return federated;
  return Impersonate(http, file, scope, federated);
}

absl::StatusOr<GoogleCredentials> FromAccount(Http& http, const Document& file, const char* scope) {
  if (const std::string& domain = file["universe_domain"].text();
      !domain.empty() && domain != "googleapis.com")
    return Invalid("the universe_domain ", Quoted(domain), " is not supported");
  const std::string& type = file["type"].text();
  if (type == "service_account") return FromServiceAccount(http, file, scope);
  if (type == "authorized_user") return FromUser(http, file);
  if (type == "external_account") return FromExternalAccount(http, file, scope);
  if (type == "external_account_authorized_user") return FromExternalUser(http, file);
  if (type != "impersonated_service_account")
    return Invalid("its type is ", Quoted(type), ", which is not supported");
  GCS_RETURN_IF_ERROR(Require(file, {kImpersonationUrl}));
  const absl::StatusOr<GoogleCredentials> source =
      FromAccount(http, file["source_credentials"], kCloudScope);
  if (!source.ok()) return Within("its source_credentials", source.status());
  return Impersonate(http, file, scope, *source);
}

absl::StatusOr<GoogleCredentials> FromFile(Http& http, const std::string& path) {
  const absl::StatusOr<Document> file = ReadJson(path);
  absl::StatusOr<GoogleCredentials> found =
      file.ok() ? FromAccount(http, *file, kStorageScope) : file.status();
  if (!found.ok()) return CredentialsError(path, found.status());
  found->quota_project = (*file)["quota_project_id"].text();
  return found;
}

absl::StatusOr<GoogleCredentials> FromMetadata(Http& http, const std::string& host) {
  const HttpRequest request{
      .method = "GET",
      .url = absl::StrCat("http://", host,
                          "/computeMetadata/v1/instance/service-accounts/default/token"),
      .headers = {{"metadata-flavor", "Google"}},
      .is_nearby = true};
  GCS_ASSIGN_OR_RETURN(const HttpResponse response, FindMetadataService(http, request, kNoFile));
  if (!response.ok()) return CredentialsError("the metadata service", response.ToError(""));
  return ParseGrant(http.options(), response.body);
}

}  // namespace

absl::StatusOr<GoogleCredentials> FetchGoogleCredentials(Http& http, bool is_for_emulator) {
  const Options& options = http.options();
  if (const std::string path = options.Variable("GOOGLE_APPLICATION_CREDENTIALS"); !path.empty()) {
    return FromFile(http, path);
  }
  std::string path = options.Variable("CLOUDSDK_CONFIG");
  if (path.empty()) path = options.Variable("HOME") + "/.config/gcloud";
  path += "/application_default_credentials.json";
  if (access(path.c_str(), F_OK) == 0) {
    const Document file = ReadJson(path).value_or(Document());
    const std::string url = file["source_credentials"].exists() ? file[kImpersonationUrl].text()
                                                                : TokenUrl(options, file);
    const bool is_googles =
        absl::StrContains(url, ".googleapis.com/") || absl::StrContains(url, ".google.com/");
    if (!is_for_emulator || !is_googles) return FromFile(http, path);
  }
  for (const char* name : {"GCE_METADATA_HOST", "GCE_METADATA_ROOT"}) {
    if (const std::string host = options.Variable(name); !host.empty())
      return FromMetadata(http, host);
  }
  if (is_for_emulator) return GoogleCredentials{};
  if (absl::EqualsIgnoreCase(options.Variable("NO_GCE_CHECK"), "true")) {
    return Error(absl::StatusCode::kUnauthenticated, kNoFile, "NO_GCE_CHECK is set");
  }
  return FromMetadata(http, "metadata.google.internal");
}

}  // namespace gcs::blob
