#include "server/kubernetes/tokens.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status.h"
#include "net/token.h"
#include "storage/blob/http/digests.h"

namespace gcs::kubernetes {
namespace {

// After a review that was due has given no verdict.
constexpr absl::Duration kRetry = absl::Seconds(10);
constexpr absl::Duration kOwnTokenKept = absl::Minutes(1);

std::string DigestOf(absl::string_view text) { return blob::Sha256().Add(text).Hex(); }

}  // namespace

absl::StatusOr<std::shared_ptr<Tokens>> Tokens::OfPod(const Cluster& cluster,
                                                      const std::string& secrets) {
  HostPort address{GetEnvironment("KUBERNETES_SERVICE_HOST").value_or("")};
  if (address.host.empty() ||
      !absl::SimpleAtoi(GetEnvironment("KUBERNETES_SERVICE_PORT").value_or(""), &address.port)) {
    return FailedPrecondition("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not set");
  }
  const std::string account = secrets + "/kubernetes.io/serviceaccount";
  const std::string own_file = secrets + "/ray.io/serviceaccount/token";
  GCS_RETURN_IF_ERROR(ReadFile(account + "/ca.crt").status());
  GCS_RETURN_IF_ERROR(ReadToken(account + "/token").status());
  GCS_RETURN_IF_ERROR(ReadToken(own_file).status());
  const auto api = std::make_shared<ApiServer>(address, account);
  return std::make_shared<Tokens>(
      Sources{[api, cluster](absl::string_view token) { return api->Review(token, cluster); },
              [own_file] { return ReadToken(own_file); }});
}

Tokens::Memory Tokens::Recall(absl::string_view authorization) {
  const std::string digest = DigestOf(authorization);
  const absl::Duration now = sources_.clock();
  const Lock lock(mutex_);
  const auto found = good_.find(digest);
  if (found == good_.end() || now >= found->second.expiry) return Memory::kUnknown;
  if (now < found->second.due) return Memory::kGood;
  found->second.due = now + kRetry;
  return Memory::kDue;
}

absl::Status Tokens::Review(absl::string_view authorization) {
  absl::string_view token = authorization;
  if (!absl::ConsumePrefix(&token, Bearer("")) || token.empty()) return rpc::WrongToken();
  const absl::Duration asked_at = sources_.clock();
  absl::Status verdict = sources_.review(token);
  if (verdict.ok()) {
    Remember(DigestOf(authorization), asked_at);
    return verdict;
  }
  if (!absl::IsUnauthenticated(verdict)) {
    Log(Severity::kWarning, "a token cannot be reviewed: ", verdict.message());
    return Unavailable("the token cannot be reviewed now; the server's log says why");
  }
  Log(Severity::kWarning, "a token is refused: ", verdict.message());
  const Lock lock(mutex_);
  good_.erase(DigestOf(authorization));
  return rpc::WrongToken();
}

void Tokens::Remember(const std::string& digest, absl::Duration reviewed_at) {
  const Lock lock(mutex_);
  if (reviewed_at >= next_sweep_) {
    absl::erase_if(good_, [&](const auto& entry) { return entry.second.expiry <= reviewed_at; });
    next_sweep_ = reviewed_at + kKept;
  }
  if (good_.size() < kMaxKept || good_.contains(digest))
    good_[digest] = {reviewed_at + kKept, reviewed_at + kDueAfter};
}

std::string Tokens::OwnToken() {
  const absl::Duration now = sources_.clock();
  const Lock lock(own_mutex_);
  if (now - own_token_read_at_ < kOwnTokenKept) return own_token_;
  own_token_read_at_ = now;
  if (absl::StatusOr<std::string> token = sources_.read_own_token(); token.ok()) {
    own_token_ = *std::move(token);
  } else {
    Log(Severity::kWarning, "the server goes on with its old token: ", token.status().message());
  }
  return own_token_;
}

}  // namespace gcs::kubernetes
