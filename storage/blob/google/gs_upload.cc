#include "storage/blob/google/gs_upload.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/limits.h"
#include "base/status.h"
#include "storage/blob/http/digests.h"
#include "storage/blob/http/retry.h"

namespace gcs::blob {
namespace {

// Google wants a multiple of 256 KiB.
constexpr size_t kChunkBytes = 8 * kMiB;

class Session {
 public:
  Session(GsClient& client, std::string url) : client_(client), url_(std::move(url)) {}

  absl::Status Upload(Source source) {
    bool is_in_doubt = false;
    for (Backoff backoff(client_.options());;) {
      GCS_RETURN_IF_ERROR(Refill(source));
      const absl::StatusOr<HttpResponse> reply = is_in_doubt ? Send("*/*", "") : SendChunk();
      if (reply.ok() && reply->ok()) return CheckObject(*reply);
      absl::Status failure = reply.status();
      if (reply.ok()) {
        GCS_ASSIGN_OR_RETURN(const bool has_advanced, DropWhatIsStored(*reply));
        if (has_advanced) backoff.Reset();
        if (std::exchange(is_in_doubt, false) || has_advanced) continue;
        failure = Unavailable("the server stores none of what it is sent");
      }
      if (absl::IsNotFound(failure)) return Aborted("the server has dropped the upload");
      if (absl::StrContains(failure.message(), "CRC32C")) return DataLoss(failure.message());
      if (!backoff.Again(failure)) return failure;
      is_in_doubt = !reply.ok();
    }
  }

  void Cancel() { client_.Send({"DELETE", url_}).IgnoreError(); }

 private:
  absl::Status Refill(Source source) {
    if (!has_more_) return absl::OkStatus();
    const size_t known = chunk_.size();
    GCS_ASSIGN_OR_RETURN(has_more_, Fill(source, kChunkBytes, chunk_));
    crc_.Add(absl::string_view(chunk_).substr(known));
    return absl::OkStatus();
  }

  absl::StatusOr<HttpResponse> SendChunk() {
    const uint64_t end = stored_ + chunk_.size();
    const std::string range = chunk_.empty() ? "*" : absl::StrCat(stored_, "-", end - 1);
    if (has_more_) return Send(range + "/*", chunk_);
    return Send(absl::StrCat(range, "/", end), chunk_, "crc32c=" + crc_.Base64());
  }

  absl::StatusOr<HttpResponse> Send(const std::string& range, absl::string_view bytes,
                                    const std::string& hash = "") {
    const Fields headers = {{"content-range", "bytes " + range},
                            {"content-type", "application/octet-stream"},
                            {"x-goog-hash", hash}};
    return client_.Send({"PUT", url_, headers, bytes});
  }

  // Returns whether that is anything. The server may have kept less than it was sent.
  absl::StatusOr<bool> DropWhatIsStored(const HttpResponse& reply) {
    const std::string range = reply.Header("range");
    uint64_t last = 0;
    const bool is_read = absl::SimpleAtoi(absl::StripPrefix(range, "bytes=0-"), &last);
    // An emulator says "0-0" for nothing, and sending a byte twice does no harm.
    const uint64_t stored = is_read && last > 0 ? last + 1 : 0;
    if (stored < stored_ || stored > stored_ + chunk_.size()) {
      return Aborted("the server has lost its place in the upload");
    }
    chunk_.erase(0, stored - stored_);
    return std::exchange(stored_, stored) < stored;
  }

  absl::Status CheckObject(const HttpResponse& reply) const {
    if (has_more_) return DataLoss("the server has ended the upload early");
    // The server has checked the sum that we sent, so a reply without one is good enough.
    const std::string crc = Document::FromJson(reply.body).value_or(Document())["crc32c"].text();
    if (crc.empty() || crc == crc_.Base64()) return absl::OkStatus();
    return DataLoss("the CRC32C of the stored object is not that of what was sent");
  }

  GsClient& client_;
  const std::string url_;  // As good as a password.
  uint64_t stored_ = 0;
  std::string chunk_;  // What follows that.
  bool has_more_ = true;
  Crc32c crc_;
};

}  // namespace

absl::Status UploadToGs(GsClient& client, const std::string& key, Source source, bool create_only) {
  Fields query = {{"uploadType", "resumable"}, {"name", key}};
  if (create_only) query["ifGenerationMatch"] = "0";
  const HttpRequest start{"POST",
                          client.ObjectsUrl("/upload") + "?" + EncodeQuery(query),
                          {{"content-type", "application/json"}},
                          "{}"};
  GCS_ASSIGN_OR_RETURN(const HttpResponse started,
                       Retry(client.options(), [&] { return client.Send(start); }));
  if (started.Header("location").empty()) return Aborted("the server has started no upload");
  Session session(client, started.Header("location"));
  absl::Status status = session.Upload(source);
  if (!status.ok()) session.Cancel();
  return status;
}

}  // namespace gcs::blob
