#include "storage/blob/aws/s3_upload.h"

#include <algorithm>
#include <deque>
#include <future>

#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/status.h"
#include "storage/blob/http/digests.h"
#include "storage/blob/http/retry.h"

namespace gcs::blob {
namespace {

constexpr size_t kMaxParts = 10'000;
constexpr size_t kLeastPartBytes = 8 * kMiB;
// Says which upload has written an object.
constexpr char kMarkHeader[] = "x-amz-meta-gcs-upload";

// All parts are equal, which some services insist on.
size_t PartBytes(uint64_t expected_size) {
  return std::max(kLeastPartBytes, (expected_size / (kMaxParts * 9 / 10) / kMiB + 1) * kMiB);
}

// A bucket with Object Lock insists on the MD5.
Fields HeadersFor(absl::string_view content) {
  Fields headers = {{"content-type", "application/octet-stream"}};
  if (std::string md5 = Md5Base64(content); !md5.empty()) headers["content-md5"] = std::move(md5);
  return headers;
}

// A bucket's policy may refuse an upload that does not ask for its encryption.
void AddEncryption(const Options& options, Fields& headers) {
  const std::string key = options.Variable("GCS_S3_KMS_KEY_ID");
  std::string kind = options.Variable("GCS_S3_ENCRYPTION");
  if (kind.empty() && !key.empty()) kind = "aws:kms";
  if (!kind.empty()) headers["x-amz-server-side-encryption"] = kind;
  if (!key.empty()) headers["x-amz-server-side-encryption-aws-kms-key-id"] = key;
}

}  // namespace

class S3Uploader::Upload {
 public:
  Upload(S3Uploader& owner, const std::string& key, const PutOptions& options)
      : client_(owner.client_),
        free_slots_(owner.free_slots_),
        takes_conditions_(owner.takes_conditions_),
        key_(key),
        options_(options),
        part_bytes_(PartBytes(options.expected_size)) {}

  absl::Status Run(Source source) {
    std::string part;
    GCS_ASSIGN_OR_RETURN(const bool has_more, Fill(source, part_bytes_, part));
    if (!has_more) return PutWhole(part);
    GCS_RETURN_IF_ERROR(Begin());
    absl::Status status = SendParts(source, std::move(part));
    while (!sending_.empty()) status.Update(AwaitPart());
    if (status.ok()) status = Complete();
    if (!status.ok()) Abort();
    return status;
  }

 private:
  absl::Status PutWhole(const std::string& content) {
    S3Request request{"PUT", key_, {}, HeadersFor(content), content};
    if (options_.create_only) request.headers[kMarkHeader] = mark_;
    AddEncryption(client_.options(), request.headers);
    return Finish(request, [&] {
      const absl::Status status = client_.Send(request).status();
      return absl::IsAborted(status) ? Unavailable(status.message()) : status;
    });
  }

  absl::Status Begin() {
    S3Request request{"POST",
                      key_,
                      {{"uploads", ""}},
                      {{"content-type", "application/octet-stream"}, {kMarkHeader, mark_}}};
    AddEncryption(client_.options(), request.headers);
    const auto attempt = [&] { return client_.Fetch(request, "InitiateMultipartUploadResult"); };
    GCS_ASSIGN_OR_RETURN(const Document reply, Retry(client_.options(), attempt));
    id_ = reply["UploadId"].text();
    return absl::OkStatus();
  }

  absl::Status SendParts(Source source, std::string part) {
    for (size_t number = 1; !part.empty(); ++number) {
      if (number > kMaxParts) return Exhausted("it is far larger than its expected size");
      const bool is_last = part.size() < part_bytes_;
      if (sending_.size() == 2 * size_t{kPartsInFlight}) GCS_RETURN_IF_ERROR(AwaitPart());
      free_slots_.acquire();
      sending_.push_back(
          std::async(std::launch::async, &Upload::SendPart, this, number, std::exchange(part, {})));
      if (!is_last) GCS_RETURN_IF_ERROR(Fill(source, part_bytes_, part).status());
    }
    return absl::OkStatus();
  }

  // Returns its entry in the list of parts.
  absl::StatusOr<std::string> SendPart(size_t number, std::string part) {
    const S3Request request{"PUT",
                            key_,
                            {{"partNumber", absl::StrCat(number)}, {"uploadId", id_}},
                            HeadersFor(part),
                            part};
    const auto reply = Retry(client_.options(), [&] { return client_.Send(request); });
    std::string().swap(part);
    free_slots_.release();
    if (absl::IsNotFound(reply.status())) return Aborted("the server has dropped the upload");
    GCS_RETURN_IF_ERROR(reply.status());
    const std::string tag =
        absl::StrReplaceAll(reply->Header("etag"), {{"&", "&amp;"}, {"<", "&lt;"}});
    return absl::StrCat("<Part><PartNumber>", number, "</PartNumber><ETag>", tag, "</ETag></Part>");
  }

  absl::Status AwaitPart() {
    const absl::StatusOr<std::string> entry = sending_.front().get();
    sending_.pop_front();
    parts_ += entry.value_or("");
    return entry.status();
  }

  absl::Status Complete() {
    const std::string body =
        absl::StrCat(R"(<CompleteMultipartUpload xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)",
                     parts_, "</CompleteMultipartUpload>");
    S3Request request{
        "POST", key_, {{"uploadId", id_}}, {{"content-type", "application/xml"}}, body};
    const absl::Status status = Finish(
        request, [&] { return client_.Fetch(request, "CompleteMultipartUploadResult").status(); });
    return absl::IsNotFound(status) ? Aborted("the server has dropped the upload") : status;
  }

  // Otherwise the parts would take up storage for ever.
  void Abort() {
    const S3Request request{
        .method = "DELETE", .key = key_, .query = {{"uploadId", id_}}, .is_last_word = true};
    Retry(
        client_.options(), [&] { return client_.Send(request); }, /*most_attempts=*/3)
        .IgnoreError();
  }

  // For the request that makes the object appear. If a reply is lost, the next attempt is refused
  // because of our own success. So is one that libcurl repeats by itself on a new connection.
  absl::Status Finish(S3Request& request, absl::FunctionRef<absl::Status()> send) {
    const auto attempt = [&] {
      return options_.create_only ? SendIfAbsent(request, send) : send();
    };
    absl::Status status = attempt();
    for (Backoff backoff(client_.options()); backoff.Again(status);) status = attempt();
    if (!absl::IsAlreadyExists(status) && !absl::IsNotFound(status)) return status;
    const auto head = Retry(client_.options(), [&] { return client_.Send({"HEAD", key_}); });
    if (absl::IsUnavailable(head.status())) return head.status();
    return head.ok() && head->Header(kMarkHeader) == mark_ ? absl::OkStatus() : status;
  }

  // On a service without conditional writes, another upload may slip in after our look.
  absl::Status SendIfAbsent(S3Request& request, absl::FunctionRef<absl::Status()> send) {
    if (takes_conditions_) {
      request.headers["if-none-match"] = "*";
      if (absl::Status status = send(); !absl::IsUnimplemented(status)) return status;
      if (takes_conditions_.exchange(false))
        Log(Severity::kWarning,
            "the bucket's service lacks If-None-Match, so two servers could overwrite each other's "
            "checkpoint");
    }
    request.headers.erase("if-none-match");
    const absl::Status found = client_.Send({"HEAD", key_}).status();
    if (found.ok()) return AlreadyExists("the object exists");
    return absl::IsNotFound(found) ? send() : found;
  }

  S3Client& client_;
  std::counting_semaphore<>& free_slots_;
  std::atomic<bool>& takes_conditions_;
  const std::string& key_;
  const PutOptions& options_;
  const size_t part_bytes_;
  const std::string mark_ = absl::StrCat(absl::Hex(Random::FromEntropy().Next()));
  std::string id_;
  std::string parts_;
  std::deque<std::future<absl::StatusOr<std::string>>> sending_;
};

absl::Status S3Uploader::Put(const std::string& key, Source source, const PutOptions& options) {
  return Upload(*this, key, options).Run(source);
}

}  // namespace gcs::blob
