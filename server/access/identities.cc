#include "server/access/identities.h"

#include "base/files.h"
#include "base/log.h"
#include "base/status.h"
#include "net/token.h"
#include "server/access/identity_file.h"

namespace gcs::access {

absl::StatusOr<std::shared_ptr<Identities>> Identities::Load(const std::string& path) {
  std::shared_ptr<Identities> identities(new Identities(path));
  GCS_RETURN_IF_ERROR(identities->Take(ReadText(path)));
  return identities;
}

Identities::~Identities() {
  {
    const Lock lock(mutex_);
    is_stopping_ = true;
  }
  mutex_.Notify();
  if (thread_.joinable()) thread_.join();
}

// It goes by the content, since Kubernetes replaces a mounted file by changing a link.
void Identities::Follow() {
  thread_ = std::thread([this] {
    for (;; Reload()) {
      const Lock lock(mutex_);
      if (!is_stopping_) mutex_.WaitFor(absl::Seconds(1));
      if (is_stopping_) return;
    }
  });
}

void Identities::Reload() {
  const absl::StatusOr<std::string> text = ReadText(path_);
  if (text == last_read_) return;
  if (const absl::Status status = Take(text); status.ok()) {
    Log(Severity::kInfo, "reloaded the identities of ", path_);
  } else {
    Log(Severity::kError, "keeping the previous identities: ", status.message());
  }
}

absl::Status Identities::Take(const absl::StatusOr<std::string>& text) {
  last_read_ = text;
  GCS_RETURN_IF_ERROR(text.status());
  auto parsed = ParseIdentities(*text);
  GCS_RETURN_IF_ERROR(Within(path_, parsed.status()));
  const Lock lock(mutex_);
  std::erase_if(by_token_, [&](const auto& entry) {
    const auto& [token, credential] = entry;
    const auto now = parsed->find(token);
    return credential->is_retired = now == parsed->end() || now->second != credential->identity;
  });
  for (auto& [token, identity] : *parsed)
    by_token_.emplace(token, std::make_shared<Credential>(std::move(identity)));
  return absl::OkStatus();
}

std::shared_ptr<const Credential> Identities::Find(absl::string_view authorization) const {
  const Lock lock(mutex_);
  std::shared_ptr<const Credential> found;
  for (const auto& [token, credential] : by_token_) {
    if (PresentsToken(authorization, token)) found = credential;
  }
  return found;
}

}  // namespace gcs::access
