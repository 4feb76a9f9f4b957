#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "server/access/identity.h"

namespace gcs::access {

// What one token stands for.
struct Credential {
  const Identity identity;
  // The file no longer says so. Whatever is open with it is to be closed.
  std::atomic<bool> is_retired = false;
};

// The identities of a file, as it was when it last made sense. Any thread may use it.
class Identities {
 public:
  static absl::StatusOr<std::shared_ptr<Identities>> Load(const std::string& path);
  ~Identities();

  // From now on it reloads every second, on a thread of its own.
  void Follow();
  // Takes the file's changes, and logs what came of that.
  void Reload();

  // Takes the value of the authorization header. Null for an unknown token.
  std::shared_ptr<const Credential> Find(absl::string_view authorization) const;

 private:
  explicit Identities(std::string path) : path_(std::move(path)) {}

  absl::Status Take(const absl::StatusOr<std::string>& text);

  const std::string path_;
  absl::StatusOr<std::string> last_read_;  // Belongs to whoever reloads.
  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<Credential>> by_token_ ABSL_GUARDED_BY(mutex_);
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace gcs::access
