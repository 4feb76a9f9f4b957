#include "storage/blob/aws/s3_store.h"

#include <atomic>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "storage/blob/aws/profiles.h"
#include "storage/blob/aws/s3_client.h"
#include "storage/blob/aws/s3_upload.h"
#include "storage/blob/http/retry.h"

namespace gcs::blob {
namespace {

// A request without a key would be one for the bucket.
absl::Status CheckKey(const std::string& key) {
  return key.empty() ? Invalid("the key is empty") : absl::OkStatus();
}

class S3Store final : public Store {
 public:
  S3Store(S3Endpoints endpoints, std::string region, std::string bucket, Options options)
      : client_(std::move(endpoints), std::move(region), std::move(bucket), std::move(options)) {}

  absl::Status Put(const std::string& key, Source source, const PutOptions& options) override {
    GCS_RETURN_IF_ERROR(CheckKey(key));
    return uploader_.Put(key, source, options);
  }

  absl::Status Get(const std::string& key, Sink sink) override {
    GCS_RETURN_IF_ERROR(CheckKey(key));
    const auto attempt = [&](Fields headers, const Http::BodySink& body) {
      return client_.Send({"GET", key, {}, std::move(headers)}, body);
    };
    uint64_t received = 0;
    const auto take = [&](absl::string_view bytes) {
      received += bytes.size();
      return sink(bytes);
    };
    GCS_ASSIGN_OR_RETURN(const HttpResponse head, GetResuming(client_.options(), attempt, take));
    // A gateway may leave out the length, and then a break looks like the end.
    if (!head.Header("content-length").empty()) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(const uint64_t size, SizeOf(key));
    return size == received ? absl::OkStatus()
                            : Aborted("only ", received, " of ", size, " bytes came");
  }

  absl::StatusOr<uint64_t> SizeOf(const std::string& key) override {
    GCS_ASSIGN_OR_RETURN(const HttpResponse head, Send("HEAD", key));
    uint64_t size = 0;
    if (absl::SimpleAtoi(head.Header("content-length"), &size)) return size;
    return absl::InternalError("the reply has no size");
  }

  absl::StatusOr<std::vector<Object>> List(const std::string& prefix) override {
    return ListPages(client_.options(), std::bind_front(&S3Store::ListPage, this, prefix));
  }

  absl::Status Delete(const std::string& key) override {
    const absl::Status status = Send("DELETE", key).status();
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

 private:
  absl::StatusOr<HttpResponse> Send(const char* method, const std::string& key) {
    GCS_RETURN_IF_ERROR(CheckKey(key));
    return Retry(client_.options(), [&] { return client_.Send({method, key}); });
  }

  absl::StatusOr<std::string> ListPage(const std::string& prefix, const std::string& token,
                                       std::vector<Object>& found) {
    Fields query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}};
    if (!token.empty()) query["continuation-token"] = token;
    const absl::StatusOr<Document> reply = client_.Fetch({"GET", "", query}, "ListBucketResult");
    if (absl::IsNotFound(reply.status())) return FailedPrecondition("there is no such bucket");
    GCS_RETURN_IF_ERROR(reply.status());
    const Document& page = *reply;
    const std::string& next = page["NextContinuationToken"].text();
    if (page["IsTruncated"].text() == "true" && next.empty()) {
      return absl::InternalError("the listing breaks off without a token to go on from");
    }
    const bool is_encoded = page["EncodingType"].text() == "url";
    for (const Document* item : page.All("Contents")) {
      const std::string& key = (*item)["Key"].text();
      GCS_ASSIGN_OR_RETURN(const uint64_t size, (*item)["Size"].ToNumber());
      found.push_back({is_encoded ? PercentDecode(key) : key, size});
    }
    return next;
  }

  S3Client client_;
  S3Uploader uploader_{client_};
};

// Those that would change what is sent are refused. Those that only tune are named.
absl::Status CheckSettings(const AwsProfiles& profiles) {
  const auto setting = [&](const char* name) { return profiles.Get(profiles.chosen(), name); };
  if (const std::string version = setting("s3.signature_version");
      !version.empty() && version != "s3v4")
    return Invalid("signature_version ", Quoted(version), " is not supported; use s3v4");
  std::vector<std::string> unused;
  for (const char* name : {"max_attempts", "retry_mode", "metadata_service_num_attempts"}) {
    if (!profiles.Setting(name).empty()) unused.emplace_back(name);
  }
  for (const char* name : {"s3.max_bandwidth", "s3.max_concurrent_requests",
                           "s3.multipart_chunksize", "s3.multipart_threshold"}) {
    if (!setting(name).empty()) unused.emplace_back(name);
  }
  if (profiles.Setting("sts_regional_endpoints") == "legacy")
    unused.emplace_back("sts_regional_endpoints");
  static std::atomic<bool> has_warned = false;
  if (!unused.empty() && !has_warned.exchange(true))
    Log(Severity::kWarning,
        "these AWS settings have no effect here: ", absl::StrJoin(unused, ", "));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenS3(const std::string& bucket, Options options) {
  GCS_ASSIGN_OR_RETURN(const AwsProfiles profiles, AwsProfiles::Load(options));
  GCS_RETURN_IF_ERROR(CheckSettings(profiles));
  GCS_ASSIGN_OR_RETURN(S3Endpoints endpoints, S3Endpoints::Choose(options, profiles));
  options.ca_file = profiles.Setting("ca_bundle");
  return std::make_unique<S3Store>(std::move(endpoints), profiles.region(), bucket,
                                   std::move(options));
}

}  // namespace gcs::blob
