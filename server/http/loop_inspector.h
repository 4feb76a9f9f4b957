#pragma once

#include <future>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "base/executor.h"
#include "base/mutex.h"
#include "base/status.h"

namespace gcs::control {
struct Admin;
}

namespace gcs::http {

// Lets the HTTP threads look at the server's state, which only the loop may touch, and which comes
// and goes with each life cycle. A look is posted to the loop, and should only take views and
// counters.
class LoopInspector {
 public:
  struct ServerView {
    const control::Admin& admin;
    // Whether calls are answered here.
    bool serves;
  };

  // Both must last until Close. Call these three on the loop.
  void Open(Executor& loop, const control::Admin& admin);
  void OnServing() { serves_ = true; }
  void Close(absl::string_view why);

  // Runs `look` on the loop, and waits for it. Since the wait may end first, `look` must own what
  // it uses. UNAVAILABLE while the window is closed, and DEADLINE_EXCEEDED if the loop hangs.
  template <typename Look, typename T = std::invoke_result_t<Look, const ServerView&>>
  absl::StatusOr<T> Through(Look look) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<T>>>();
    std::future<absl::StatusOr<T>> result = promise->get_future();
    Post([promise, look](const absl::StatusOr<const ServerView*>& server) {
      promise->set_value(server.ok() ? absl::StatusOr<T>(look(**server)) : server.status());
    });
    if (result.wait_for(kPatience) == std::future_status::ready) return result.get();
    return Error(absl::StatusCode::kDeadlineExceeded, "the server's loop does not answer");
  }

 private:
  using Visit = absl::AnyInvocable<void(const absl::StatusOr<const ServerView*>&)>;
  static constexpr std::chrono::seconds kPatience{5};

  void Post(Visit visit);
  void RunVisits();

  Mutex mutex_;
  Executor* loop_ ABSL_GUARDED_BY(mutex_) = nullptr;
  absl::Status why_closed_ ABSL_GUARDED_BY(mutex_) = Unavailable("the server is starting");
  std::vector<Visit> visits_ ABSL_GUARDED_BY(mutex_);
  // These belong to the loop.
  const control::Admin* admin_ = nullptr;
  bool serves_ = false;
};

}  // namespace gcs::http
