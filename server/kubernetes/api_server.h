#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/host_port.h"

namespace gcs::blob {
class Http;
}

namespace gcs::kubernetes {

// The RayCluster to which a token's owner must have access.
struct Cluster {
  std::string name_space;
  std::string name;
};

// Kubernetes's API server, as a pod reaches it. Any thread may use it.
class ApiServer {
 public:
  // `account` is the folder with the pod's `token` and `ca.crt`.
  ApiServer(const HostPort& address, const std::string& account);
  ~ApiServer();

  // Makes a TokenReview and then a SubjectAccessReview, which blocks. UNAUTHENTICATED if either
  // says no. Any other error is UNAVAILABLE. No message has the token.
  absl::Status Review(absl::string_view token, const Cluster& cluster) const;

 private:
  // Returns the body of the reply.
  absl::StatusOr<std::string> Post(const char* path, const std::string& body) const;

  const std::string url_;
  const std::string token_file_;
  const std::unique_ptr<blob::Http> http_;
};

}  // namespace gcs::kubernetes
