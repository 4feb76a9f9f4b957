#include "storage/blob/google/credentials.h"

#include <unistd.h>

#include <jwt/jwt.hpp>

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

absl::StatusOr<std::string> SignAssertion(const Options& options, const Document& file) try {
  const int64_t now = absl::ToUnixSeconds(options.now());
  jwt::jwt_object assertion{jwt::params::algorithm("RS256"),
                            jwt::params::secret(file["private_key"].text())};
  if (file["private_key_id"].exists()) {
    assertion.header().add_header("kid", file["private_key_id"].text());
  }
  assertion.add_claim("iss", file["client_email"].text())
      .add_claim("scope", std::string(kStorageScope))
      .add_claim("aud", TokenUrl(options, file))
      .add_claim("iat", now)
      .add_claim("exp", now + kAssertionSeconds);
  return assertion.signature();
} catch (const std::exception&) {
  return Invalid("its private_key is not an RSA key in PEM form");
}

absl::StatusOr<GoogleCredentials> FromServiceAccount(Http& http, const Document& file) {
  GCS_RETURN_IF_ERROR(Require(file, {"client_email", "private_key"}));
  GCS_ASSIGN_OR_RETURN(const std::string assertion, SignAssertion(http.options(), file));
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

absl::StatusOr<std::string> ReadSubjectToken(const Document& source) {
  const std::string& path = source["file"].text();
  if (path.empty()) return Invalid("its credential_source must name a file");
  if (source["format"]["type"].text() != "json") return ReadToken(path);
  const std::string& field = source["format"]["subject_token_field_name"].text();
  const absl::StatusOr<Document> file = ReadJson(path);
  GCS_RETURN_IF_ERROR(Within(path, file.ok() ? Require(*file, {field.c_str()}) : file.status()));
  return (*file)[field].text();
}

absl::StatusOr<GoogleCredentials> Impersonate(Http& http, const std::string& url,
                                              const GoogleCredentials& federated) {
  const Fields headers = {{"authorization", "Bearer " + federated.token},
                          {"content-type", "application/json"}};
  const std::string request = absl::StrCat(R"({"scope":[")", kStorageScope, R"("]})");
  GCS_ASSIGN_OR_RETURN(const std::string body,
                       AskForCredentials(http, {"POST", url, headers, request}));
  GCS_ASSIGN_OR_RETURN(const Document grant, Document::FromJson(body));
  GCS_RETURN_IF_ERROR(Within("the reply", Require(grant, {"accessToken"})));
  GCS_ASSIGN_OR_RETURN(const absl::Time expiry, grant["expireTime"].ToTime());
  return GoogleCredentials{grant["accessToken"].text(), expiry};
}

absl::StatusOr<GoogleCredentials> FromExternalAccount(Http& http, const Document& file) {
  GCS_RETURN_IF_ERROR(Require(file, {"audience", "subject_token_type", "token_url"}));
  GCS_ASSIGN_OR_RETURN(const std::string subject, ReadSubjectToken(file["credential_source"]));
  const std::string& impersonation_url = file["service_account_impersonation_url"].text();
  Fields form = {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                 {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                 {"audience", file["audience"].text()},
                 {"scope", impersonation_url.empty() ? kStorageScope : kCloudScope},
                 {"subject_token", subject},
                 {"subject_token_type", file["subject_token_type"].text()}};
  if (const std::string& project = file["workforce_pool_user_project"].text(); !project.empty()) {
    form["options"] = absl::StrCat(R"({"userProject":")", project, R"("})");
  }
  GCS_ASSIGN_OR_RETURN(
      GoogleCredentials federated,
      ParseGrant(http.options(), PostForm(http, TokenUrl(http.options(), file), form)));
  if (impersonation_url.empty()) return federated;
  return Impersonate(http, impersonation_url, federated);
}

absl::StatusOr<GoogleCredentials> FromAccount(Http& http, const Document& file) {
  const std::string& type = file["type"].text();
  if (type == "service_account") return FromServiceAccount(http, file);
  if (type == "authorized_user") return FromUser(http, file);
  if (type == "external_account") return FromExternalAccount(http, file);
  return Invalid("its type is ", Quoted(type),
                 "; use service_account, authorized_user or external_account");
}

absl::StatusOr<GoogleCredentials> FromFile(Http& http, const std::string& path) {
  const absl::StatusOr<Document> file = ReadJson(path);
  absl::StatusOr<GoogleCredentials> found = file.ok() ? FromAccount(http, *file) : file.status();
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
    const std::string url = TokenUrl(options, ReadJson(path).value_or(Document()));
    const bool is_googles =
        absl::StrContains(url, ".googleapis.com/") || absl::StrContains(url, ".google.com/");
    if (!is_for_emulator || !is_googles) return FromFile(http, path);
  }
  if (const std::string host = options.Variable("GCE_METADATA_HOST"); !host.empty()) {
    return FromMetadata(http, host);
  }
  if (is_for_emulator) return GoogleCredentials{};
  if (absl::EqualsIgnoreCase(options.Variable("NO_GCE_CHECK"), "true")) {
    return Error(absl::StatusCode::kUnauthenticated, kNoFile, "NO_GCE_CHECK is set");
  }
  return FromMetadata(http, "metadata.google.internal");
}

}  // namespace gcs::blob
