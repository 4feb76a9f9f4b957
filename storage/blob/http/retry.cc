#include "storage/blob/http/retry.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "base/status.h"

namespace gcs::blob {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(100);
constexpr absl::Duration kMaxPause = absl::Seconds(10);
constexpr absl::Duration kCancelPeriod = absl::Milliseconds(100);

std::string VersionOf(const HttpResponse& head) {
  const std::string generation = head.Header("x-goog-generation");
  return generation.empty() ? head.Header("etag") : generation;
}

}  // namespace

bool Backoff::Again(const absl::Status& status) {
  if (!absl::IsUnavailable(status) || ++failures_ >= attempts_) return false;
  const absl::Duration most = std::min(kMaxPause, kFirstPause * (1 << std::min(failures_ - 1, 16)));
  absl::Duration left = most * static_cast<int>(500 + Random::FromEntropy().Below(501)) / 1000;
  for (; left > absl::ZeroDuration() && !options_.is_cancelled(); left -= kCancelPeriod) {
    options_.sleep(std::min(left, kCancelPeriod));
  }
  return true;
}

absl::StatusOr<HttpResponse> GetResuming(const Options& options, GetAttempt attempt, Sink sink) {
  std::optional<HttpResponse> first;
  uint64_t received = 0;
  absl::Status refusal;
  for (Backoff backoff(options);;) {
    std::optional<uint64_t> repeated;  // What is left of the bytes that this response has again.
    const auto begin = [&](const HttpResponse& head) {
      if (!first) first = head;
      if (VersionOf(head) != VersionOf(*first)) return Aborted("it changed while it was read");
      const bool is_rest = head.code == 206;
      repeated = is_rest ? 0 : received;
      const std::string range = absl::StrCat("bytes ", received, "-");
      if (!is_rest || absl::StartsWith(head.Header("content-range"), range))
        return absl::OkStatus();
      return Aborted("the server sent another range than was asked for");
    };
    const auto take = [&](const HttpResponse& head, absl::string_view bytes) {
      if (!repeated) GCS_RETURN_IF_ERROR(begin(head));
      const size_t skipped = std::min<uint64_t>(*repeated, bytes.size());
      *repeated -= skipped;
      bytes.remove_prefix(skipped);
      if (bytes.empty()) return absl::OkStatus();
      received += bytes.size();
      backoff.Reset();
      return refusal = sink(bytes);
    };
    Fields headers;
    if (received > 0) headers["range"] = absl::StrCat("bytes=", received, "-");
    const absl::StatusOr<HttpResponse> response = attempt(std::move(headers), take);
    GCS_RETURN_IF_ERROR(refusal);
    if (response.ok()) {
      if (!repeated) GCS_RETURN_IF_ERROR(begin(*response));
      if (*repeated > 0) return Aborted("it shrank while it was read");
      return *std::move(first);
    }
    if (!backoff.Again(response.status())) return response.status();
  }
}

absl::StatusOr<std::vector<Object>> ListPages(const Options& options, PageAttempt page) {
  std::vector<Object> found;
  std::set<std::string> seen;
  std::string token;
  do {
    if (!seen.insert(token).second) return absl::InternalError("the listing goes round in circles");
    GCS_ASSIGN_OR_RETURN(token, Retry(options, [&] { return page(token, found); }));
  } while (!token.empty());
  std::ranges::sort(found, {}, &Object::key);
  return found;
}

}  // namespace gcs::blob
