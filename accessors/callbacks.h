#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// What all accessors have in common.
//
// Any thread may call an accessor. Each `done` runs exactly once, and may be null. One client's
// callbacks run one at a time on its executor. Its calls take effect in the order in which they
// were made; docs/reference/api.md has the exceptions, and the meaning of each status code.
//
// After DEADLINE_EXCEEDED, CANCELLED or UNKNOWN, a write may or may not have happened. After any
// other error it has not.
namespace gcs {

// Numbers the store's transactions. As `if_revision`, zero means no condition, and any other value
// makes the write fail with ABORTED unless the record is at that revision.
using Revision = uint64_t;

template <typename T>
using Callback = std::function<void(absl::StatusOr<T>)>;
using StatusCallback = std::function<void(absl::Status)>;

struct PageOptions {
  // Zero means 1,000.
  uint32_t limit = 0;
  // `next_token` of the previous page.
  std::string token{};
};

template <typename T>
struct Page {
  std::vector<T> items;
  // Empty on the last page only. Any page may be short or empty.
  std::string next_token;
  // A revision at which the page was exactly this.
  Revision revision = 0;
};

// For ending a node or a job.
struct EndOptions {
  std::string message{};
  Revision if_revision = 0;
};

// What a method does by default, in an implementation that is older than the method.
template <typename Done>
void NotImplemented(const char* method, const Done& done) {
  if (done) done(absl::UnimplementedError(std::string("this implementation lacks ") + method));
}

// Whether this thread is running a callback of some client.
bool InCallback();

// For implementations of the accessors: makes InCallback true while it exists.
class CallbackScope {
 public:
  CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope();
};

}  // namespace gcs
