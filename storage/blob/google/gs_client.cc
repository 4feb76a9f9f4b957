#include "storage/blob/google/gs_client.h"

#include "base/status.h"

namespace gcs::blob {

GsClient::GsClient(const Endpoint& endpoint, bool is_emulator, const std::string& bucket,
                   Options options)
    : endpoint_(endpoint.ToString()),
      bucket_(bucket),
      http_(std::move(options)),
      credentials_(http_.options(),
                   [this, is_emulator] { return FetchGoogleCredentials(http_, is_emulator); }) {}

absl::StatusOr<HttpResponse> GsClient::Send(HttpRequest request, const Http::BodySink& sink) {
  for (bool is_first = true;; is_first = false) {
    GCS_ASSIGN_OR_RETURN(const GoogleCredentials credentials, credentials_.Get());
    if (!credentials.token.empty())
      request.headers["authorization"] = "Bearer " + credentials.token;
    const std::string project = http_.options().Variable("GOOGLE_CLOUD_QUOTA_PROJECT");
    request.headers["x-goog-user-project"] = project.empty() ? credentials.quota_project : project;
    GCS_ASSIGN_OR_RETURN(HttpResponse response, http_.Send(request, sink));
    if (response.ok() || (response.code == 308 && request.method == "PUT")) return response;
    if (response.code == 401) credentials_.Forget();
    if (response.code == 401 && is_first) continue;
    if (response.code == 410) return NotFound("HTTP 410");
    const absl::StatusOr<Document> error = Document::FromJson(response.body);
    return response.ToError(error.ok() ? (*error)["error"]["message"].text() : response.body);
  }
}

absl::StatusOr<Document> GsClient::Fetch(HttpRequest request) {
  GCS_ASSIGN_OR_RETURN(const HttpResponse response, Send(std::move(request)));
  absl::StatusOr<Document> reply = Document::FromJson(response.body);
  if (!reply.ok()) return Unavailable("the reply is not whole");
  return reply;
}

std::string GsClient::ObjectsUrl(absl::string_view api) const {
  return absl::StrCat(endpoint_, api, "/storage/v1/b/", bucket_, "/o");
}

}  // namespace gcs::blob
