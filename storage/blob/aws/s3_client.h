#pragma once

#include "storage/blob/aws/endpoints.h"
#include "storage/blob/aws/signature.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/http/http.h"
#include "storage/blob/http/refreshing.h"

namespace gcs::blob {

struct S3Request {
  std::string method;
  std::string key;  // Empty for the bucket.
  Fields query{};
  Fields headers{};
  absl::string_view body{};
  bool is_last_word = false;  // As in HttpRequest.
};

// Signed requests to one bucket of S3. Any thread may use it.
class S3Client {
 public:
  S3Client(S3Endpoints endpoints, std::string region, std::string bucket, Options options);

  // One attempt. Any response but a successful one is an error, and 501 is UNIMPLEMENTED.
  absl::StatusOr<HttpResponse> Send(const S3Request& request, const Http::BodySink& sink = nullptr);
  // For a reply in XML. Returns its root element, which must have this name.
  absl::StatusOr<Document> Fetch(const S3Request& request, absl::string_view root);

  const Options& options() const { return http_.options(); }

 private:
  HttpRequest Prepare(const S3Request& request, const std::string& region,
                      const AwsCredentials& credentials) const;

  const S3Endpoints endpoints_;
  const std::string bucket_;
  Http http_;
  Refreshing<AwsCredentials> credentials_;
  Mutex mutex_;
  std::string region_ ABSL_GUARDED_BY(mutex_);  // Until the bucket names its own.
};

}  // namespace gcs::blob
