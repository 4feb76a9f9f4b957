#pragma once

#include "absl/status/statusor.h"
#include "storage/blob/http/http.h"

namespace gcs::blob {

// One attempt at a request for credentials. Returns the body of a successful response.
absl::StatusOr<std::string> AskForCredentials(Http& http, const HttpRequest& request);
absl::StatusOr<std::string> PostForm(Http& http, const std::string& url, const Fields& form);

// A metadata service may not exist, or may come up a few seconds after its pod. So it gets a few
// attempts, and is then taken to be absent: UNAUTHENTICATED, with `also_missing` before the cause.
absl::StatusOr<HttpResponse> FindMetadataService(Http& http, const HttpRequest& request,
                                                 absl::string_view also_missing);

// Why `source` gave no credentials, as UNAUTHENTICATED unless it may pass. In particular, it is
// never NOT_FOUND, which callers would take for an absent object.
absl::Status CredentialsError(absl::string_view source, const absl::Status& cause);

// A file's first line that is neither blank nor a comment, without the spaces around it.
absl::StatusOr<std::string> ReadToken(const std::string& path);

}  // namespace gcs::blob
