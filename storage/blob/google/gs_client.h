#pragma once

#include "storage/blob/google/credentials.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/http/http.h"
#include "storage/blob/http/refreshing.h"

namespace gcs::blob {

// Authorised requests to one bucket of Google Cloud Storage. Any thread may use it.
class GsClient {
 public:
  GsClient(const Endpoint& endpoint, bool is_emulator, const std::string& bucket, Options options);

  // One attempt. Any response but a successful one or a 308 is an error.
  absl::StatusOr<HttpResponse> Send(HttpRequest request, const Http::BodySink& sink = nullptr);
  // For a reply in JSON.
  absl::StatusOr<Document> Fetch(HttpRequest request);

  const Options& options() const { return http_.options(); }
  // `api` is "", "/upload" or "/download".
  std::string ObjectsUrl(absl::string_view api) const;

 private:
  const std::string endpoint_;
  const std::string bucket_;
  Http http_;
  Refreshing<GoogleCredentials> credentials_;
};

}  // namespace gcs::blob
