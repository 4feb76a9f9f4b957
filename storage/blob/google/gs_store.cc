#include "storage/blob/google/gs_store.h"

#include "absl/strings/match.h"
#include "base/status.h"
#include "storage/blob/google/gs_client.h"
#include "storage/blob/google/gs_upload.h"
#include "storage/blob/http/digests.h"
#include "storage/blob/http/retry.h"

namespace gcs::blob {
namespace {

// For a request that names no object which could be absent.
absl::Status BlameBucket(const absl::Status& status) {
  return absl::IsNotFound(status) ? FailedPrecondition("there is no such bucket") : status;
}

class GsStore final : public Store {
 public:
  GsStore(const Endpoint& endpoint, bool is_emulator, const std::string& bucket, Options options)
      : is_emulator_(is_emulator), client_(endpoint, is_emulator, bucket, std::move(options)) {}

  absl::Status Put(const std::string& key, Source source, const PutOptions& options) override {
    // Some emulators ignore the precondition.
    if (options.create_only && is_emulator_ && SizeOf(key).ok()) return AlreadyExists("it exists");
    absl::Status of_source;
    const auto read = [&](absl::Span<char> buffer) {
      absl::StatusOr<size_t> count = source(buffer);
      of_source = count.status();
      return count;
    };
    const absl::Status status = UploadToGs(client_, key, read, options.create_only);
    return of_source.ok() ? BlameBucket(status) : of_source;
  }

  absl::Status Get(const std::string& key, Sink sink) override {
    const auto attempt = [&](Fields headers, const Http::BodySink& body) {
      // Otherwise an object that is stored compressed arrives as other bytes than its sum is of.
      headers["accept-encoding"] = "gzip";
      return client_.Send({"GET", ObjectUrl("/download", key) + "?alt=media", headers}, body);
    };
    Crc32c crc;
    const auto take = [&](absl::string_view bytes) {
      crc.Add(bytes);
      return sink(bytes);
    };
    GCS_ASSIGN_OR_RETURN(const HttpResponse head, GetResuming(client_.options(), attempt, take));
    const std::string hashes = head.Header("x-goog-hash");
    if (absl::StrContains(hashes, "crc32c=") &&
        !absl::StrContains(hashes, "crc32c=" + crc.Base64())) {
      return DataLoss("the CRC32C of what has arrived is not that of the object");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> SizeOf(const std::string& key) override {
    const auto attempt = [&] { return client_.Fetch({"GET", ObjectUrl("", key)}); };
    GCS_ASSIGN_OR_RETURN(const Document object, Retry(client_.options(), attempt));
    return object["size"].ToNumber();
  }

  absl::StatusOr<std::vector<Object>> List(const std::string& prefix) override {
    return ListPages(client_.options(), std::bind_front(&GsStore::ListPage, this, prefix));
  }

  absl::Status Delete(const std::string& key) override {
    const auto attempt = [&] { return client_.Send({"DELETE", ObjectUrl("", key)}); };
    const absl::Status status = Retry(client_.options(), attempt).status();
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

 private:
  std::string ObjectUrl(absl::string_view api, const std::string& key) const {
    return client_.ObjectsUrl(api) + "/" + PercentEncode(key);
  }

  absl::StatusOr<std::string> ListPage(const std::string& prefix, const std::string& token,
                                       std::vector<Object>& found) {
    Fields query = {{"prefix", prefix}, {"fields", "kind,nextPageToken,items(name,size)"}};
    if (!token.empty()) query["pageToken"] = token;
    const absl::StatusOr<Document> page =
        client_.Fetch({"GET", client_.ObjectsUrl("") + "?" + EncodeQuery(query)});
    GCS_RETURN_IF_ERROR(BlameBucket(page.status()));
    const bool is_listing = (*page)["kind"].exists() || (*page)["items"].exists() ||
                            (*page)["nextPageToken"].exists() || !page->has_children();
    if (!is_listing) return Unavailable("the reply is not a listing");
    for (const Document* item : page->All("items")) {
      GCS_ASSIGN_OR_RETURN(const uint64_t size, (*item)["size"].ToNumber());
      found.push_back({(*item)["name"].text(), size});
    }
    return (*page)["nextPageToken"].text();
  }

  const bool is_emulator_;
  GsClient client_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenGs(const std::string& bucket, Options options) {
  std::string address = options.Variable("STORAGE_EMULATOR_HOST");
  const bool is_emulator = !address.empty();
  if (!is_emulator) address = "https://storage.googleapis.com";
  if (!absl::StrContains(address, "://")) address.insert(0, "http://");
  GCS_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(address, "STORAGE_EMULATOR_HOST"));
  return std::make_unique<GsStore>(endpoint, is_emulator, bucket, std::move(options));
}

}  // namespace gcs::blob
