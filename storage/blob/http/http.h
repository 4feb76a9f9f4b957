#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "storage/blob/options.h"

namespace gcs::blob {

// Headers, whose names are in lower case, or the fields of a query or form.
using Fields = std::map<std::string, std::string>;

// Escapes all but letters, digits, "-._~" and `also_kept`.
std::string PercentEncode(absl::string_view text, absl::string_view also_kept = "");
// Reads a plus as a space.
std::string PercentDecode(absl::string_view text);
std::string EncodeQuery(const Fields& fields);

struct Endpoint {
  // `setting` names where the text comes from, for the error.
  static absl::StatusOr<Endpoint> Parse(absl::string_view text, absl::string_view setting);

  std::string ToString() const { return scheme + "://" + host + path; }

  std::string scheme;
  std::string host;    // With its port, if it has one.
  std::string path{};  // Without a slash at its end.
};

struct HttpRequest {
  std::string method;
  std::string url;
  Fields headers{};
  absl::string_view body{};
  // For a metadata service or the like: it is reached without a proxy, and answers at once if it
  // exists.
  bool is_nearby = false;
  // For one that clears up: it is sent even after a cancellation, and gets little time.
  bool is_last_word = false;
  // For the whole exchange. Zero for no limit.
  absl::Duration timeout{};
};

struct HttpResponse {
  bool ok() const { return code / 100 == 2; }
  // Empty if it is absent. Repeated ones are joined by commas.
  std::string Header(const std::string& name) const;
  // The error that the code stands for. `detail` comes from the server.
  absl::Status ToError(absl::string_view detail) const;

  int code = 0;
  Fields headers;
  std::string body;
};

// Sends requests over connections that it keeps. Any thread may use it.
class Http {
 public:
  // Takes the body of a successful response, in place of HttpResponse::body.
  using BodySink = std::function<absl::Status(const HttpResponse& head, absl::string_view bytes)>;

  explicit Http(Options options);
  ~Http();

  // One attempt, which follows no redirection. UNAVAILABLE if the response is not whole. An error
  // names only the URL's host, since the rest may be a secret.
  absl::StatusOr<HttpResponse> Send(const HttpRequest& request, const BodySink& sink = nullptr);

  const Options& options() const { return options_; }

 private:
  const Options options_;
  std::string ca_file_;
  Mutex mutex_;
  std::vector<void*> idle_handles_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs::blob
