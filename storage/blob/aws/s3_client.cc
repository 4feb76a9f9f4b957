#include "storage/blob/aws/s3_client.h"

#include <algorithm>

#include "base/status.h"
#include "storage/blob/aws/credentials.h"
#include "storage/blob/aws/profiles.h"

namespace gcs::blob {
namespace {

// One for the credentials, and one for the region.
constexpr int kCorrections = 2;

bool IsAnyOf(const std::string& code, std::initializer_list<const char*> codes) {
  return std::ranges::count(codes, code) > 0;
}

Document ErrorIn(const HttpResponse& response) {
  return Document::FromXml(response.body).value_or(Document())["Error"];
}

absl::Status ToStatus(const HttpResponse& response, const Document& error) {
  const std::string& code = error["Code"].text();
  if (code == "NoSuchBucket") return FailedPrecondition("there is no such bucket");
  absl::Status status =
      response.ToError(code.empty() ? "" : absl::StrCat(code, ": ", error["Message"].text()));
  if (response.code == 501) return absl::UnimplementedError(status.message());
  if (code == "PreconditionFailed") return AlreadyExists(status.message());
  if (code == "ConditionalRequestConflict") return Aborted(status.message());
  if (IsAnyOf(code, {"InternalError", "SlowDown", "ServiceUnavailable", "RequestTimeout",
                     "OperationAborted", "BadDigest", "XAmzContentSHA256Mismatch"})) {
    return Unavailable(status.message());
  }
  return status;
}

}  // namespace

S3Client::S3Client(S3Endpoints endpoints, std::string region, std::string bucket, Options options)
    : endpoints_(std::move(endpoints)),
      bucket_(std::move(bucket)),
      http_(std::move(options)),
      credentials_(http_.options(), [this] { return FetchAwsCredentials(http_); }),
      region_(std::move(region)) {}

absl::StatusOr<HttpResponse> S3Client::Send(const S3Request& request, const Http::BodySink& sink) {
  bool has_refreshed = false;
  for (int corrections = 0;; ++corrections) {
    GCS_ASSIGN_OR_RETURN(const AwsCredentials credentials, credentials_.Get());
    const std::string region = [this] {
      const Lock lock(mutex_);
      return region_;
    }();
    GCS_ASSIGN_OR_RETURN(HttpResponse response,
                         http_.Send(Prepare(request, region, credentials), sink));
    if (response.ok()) return response;

    const Document error = ErrorIn(response);
    std::string its_region = response.Header("x-amz-bucket-region");
    if (its_region.empty()) its_region = error["Region"].text();
    // The reply to a HEAD does not say what is wrong.
    const bool are_stale =
        IsAnyOf(error["Code"].text(),
                {"ExpiredToken", "InvalidToken", "TokenRefreshRequired", "InvalidAccessKeyId"}) ||
        (request.method == "HEAD" && (response.code == 400 || response.code == 403));
    if (corrections == kCorrections) return ToStatus(response, error);
    if (IsRegionName(its_region) && its_region != region) {
      const Lock lock(mutex_);
      region_ = its_region;
    } else if (are_stale && !std::exchange(has_refreshed, true)) {
      credentials_.Forget();
    } else {
      return ToStatus(response, error);
    }
  }
}

absl::StatusOr<Document> S3Client::Fetch(const S3Request& request, absl::string_view root) {
  GCS_ASSIGN_OR_RETURN(const HttpResponse response, Send(request));
  // A request that takes long is answered with 200 at once, and may fail or break off afterwards.
  const Document reply = Document::FromXml(response.body).value_or(Document());
  if (reply["Error"].exists()) return ToStatus(response, reply["Error"]);
  if (!reply[root].exists()) return Unavailable("the reply is not a whole ", root);
  return reply[root];
}

HttpRequest S3Client::Prepare(const S3Request& request, const std::string& region,
                              const AwsCredentials& credentials) const {
  AwsRequest full{request.method,    endpoints_.OfBucket(bucket_, region),
                  "/" + request.key, request.query,
                  request.headers,   request.body};
  // A bucket in the path has no slash after it.
  if (request.key.empty() && !full.endpoint.path.empty()) full.path.clear();
  HttpRequest prepared = Sign(std::move(full), "s3", region, credentials, options().now());
  prepared.is_last_word = request.is_last_word;
  return prepared;
}

}  // namespace gcs::blob
