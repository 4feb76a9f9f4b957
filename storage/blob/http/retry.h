#pragma once

#include <algorithm>
#include <climits>

#include "absl/functional/function_ref.h"
#include "base/random.h"
#include "storage/blob/http/http.h"
#include "storage/blob/store.h"

namespace gcs::blob {

// The pauses between attempts, which double from 0.1 s up to 10 s and are jittered by a half.
class Backoff {
 public:
  // `most_attempts` is for a request that deserves fewer than the options allow.
  explicit Backoff(const Options& options, int most_attempts = INT_MAX)
      : options_(options), attempts_(std::min(options.attempts, most_attempts)) {}

  // Waits and returns true if the status is UNAVAILABLE and attempts are left.
  bool Again(const absl::Status& status);
  // After progress.
  void Reset() { failures_ = 0; }

 private:
  const Options& options_;
  const int attempts_;
  int failures_ = 0;
};

// `attempt` returns a StatusOr.
template <typename Attempt>
auto Retry(const Options& options, Attempt attempt, int most_attempts = INT_MAX) {
  for (Backoff backoff(options, most_attempts);;) {
    auto result = attempt();
    if (!backoff.Again(result.status())) return result;
  }
}

// One attempt at a GET with these headers. Any response but a successful one is an error.
using GetAttempt =
    absl::FunctionRef<absl::StatusOr<HttpResponse>(Fields headers, const Http::BodySink& sink)>;

// Streams a body, and after a break asks for the rest. Returns the head of the first response.
absl::StatusOr<HttpResponse> GetResuming(const Options& options, GetAttempt attempt, Sink sink);

// Calls `page` with an empty token, and then with each token that it returns, until that is empty.
// An attempt that fails must add nothing to `found`.
using PageAttempt = absl::FunctionRef<absl::StatusOr<std::string>(const std::string& token,
                                                                  std::vector<Object>& found)>;
absl::StatusOr<std::vector<Object>> ListPages(const Options& options, PageAttempt page);

}  // namespace gcs::blob
