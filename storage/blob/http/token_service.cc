#include "storage/blob/http/token_service.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/http/retry.h"

namespace gcs::blob {
namespace {

// Only the fields that explain, since the rest might repeat a secret.
std::string Explanation(const std::string& body) {
  std::vector<std::string> parts;
  if (const auto json = Document::FromJson(body); json.ok()) {
    parts = {(*json)["error"].text(), (*json)["error_description"].text(),
             (*json)["error"]["message"].text()};
  } else if (const auto xml = Document::FromXml(body); xml.ok()) {
    const Document& error = (*xml)["ErrorResponse"]["Error"];
    parts = {error["Code"].text(), error["Message"].text()};
  }
  std::erase(parts, "");
  return absl::StrJoin(parts, ": ");
}

}  // namespace

absl::StatusOr<std::string> AskForCredentials(Http& http, const HttpRequest& request) {
  GCS_ASSIGN_OR_RETURN(HttpResponse response, http.Send(request));
  if (response.ok()) return std::move(response.body);
  const std::string explanation = Explanation(response.body);
  // STS sends these with a 400.
  for (const char* code : {"Throttling", "IDPCommunicationError", "RequestLimitExceeded"}) {
    if (explanation.starts_with(code)) response.code = 429;
  }
  return response.ToError(explanation);
}

absl::StatusOr<HttpResponse> FindMetadataService(Http& http, const HttpRequest& request,
                                                 absl::string_view also_missing) {
  absl::StatusOr<HttpResponse> response =
      Retry(http.options(), [&] { return http.Send(request); }, /*most_attempts=*/6);
  if (!absl::IsUnavailable(response.status())) return response;
  return Error(absl::StatusCode::kUnauthenticated, also_missing, "there is no metadata service (",
               response.status().message(), ")");
}

absl::StatusOr<std::string> PostForm(Http& http, const std::string& url, const Fields& form) {
  return AskForCredentials(
      http,
      {"POST", url, {{"content-type", "application/x-www-form-urlencoded"}}, EncodeQuery(form)});
}

absl::Status CredentialsError(absl::string_view source, const absl::Status& cause) {
  const bool may_pass = absl::IsUnavailable(cause) || absl::IsCancelled(cause);
  return Error(may_pass ? cause.code() : absl::StatusCode::kUnauthenticated, "no credentials from ",
               source, ": ", cause.message());
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  GCS_ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  for (absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty() && line[0] != '#') return std::string(line);
  }
  return Invalid(path, " holds no token");
}

}  // namespace gcs::blob
