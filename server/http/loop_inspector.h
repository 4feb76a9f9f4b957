#pragma once

#include <google/protobuf/message.h>

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "base/executor.h"
#include "base/mutex.h"
#include "base/status.h"
#include "gcs/v1/common.pb.h"

namespace gcs {
class Core;
}
namespace gcs::history {
class Reader;
}

namespace gcs::http {

// An instant of the history, or nothing for the server as it is now.
using When = std::optional<v1::Instant>;

// Lets the HTTP threads look at the server's state, which only the loop may touch, and which comes
// and goes with each life cycle. A look is posted to the loop, and should only take views and
// counters. A look at the past goes on from there to the history's thread.
class LoopInspector {
 public:
  struct ServerView {
    Core& core;
    // Whether calls are answered here.
    bool serves;
  };

  explicit LoopInspector(bool serves_only_history) : serves_only_history_(serves_only_history) {}

  // Both must last until Close, and `history` may be null. Call these three on the loop.
  void Open(Core& core, history::Reader* history);
  void OnServing() { serves_ = true; }
  void Close(absl::string_view why);

  // What the status page shows unless it is asked for an instant.
  When latest() const { return serves_only_history_ ? When(v1::Instant()) : std::nullopt; }

  // Runs `look`, and waits for it. Since the wait may end first, `look` must own what it uses.
  // UNAVAILABLE before Open and after Close, and DEADLINE_EXCEEDED if the loop hangs.
  template <typename Look, typename T = std::invoke_result_t<Look, const ServerView&>>
  absl::StatusOr<T> Through(Look look, const When& when = std::nullopt) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<T>>>();
    Visit(when, [promise, look](const absl::StatusOr<const ServerView*>& server) {
      promise->set_value(server.ok() ? absl::StatusOr<T>(look(**server)) : server.status());
    });
    return Await(*promise, when ? kPatienceForThePast : kPatience);
  }

  // Makes a call of HistoryService.
  absl::Status AskHistory(const google::protobuf::Message& request,
                          google::protobuf::Message& reply);

 private:
  using Visitor = absl::AnyInvocable<void(const absl::StatusOr<const ServerView*>&)>;
  static constexpr std::chrono::milliseconds kStep{100};
  static constexpr std::chrono::seconds kPatience{5};
  static constexpr std::chrono::seconds kPatienceForThePast{60};

  template <typename Result>
  Result Await(std::promise<Result>& promise, std::chrono::seconds patience) {
    std::future<Result> result = promise.get_future();
    // A history's reader drops its questions when the server stops, which waits for this thread.
    for (auto steps = patience / kStep; steps > 0; --steps) {
      if (result.wait_for(kStep) == std::future_status::ready) return result.get();
      if (const Lock lock(mutex_); loop_ == nullptr) return why_closed_;
    }
    return Error(absl::StatusCode::kDeadlineExceeded,
                 patience == kPatience ? "the server's loop does not answer"
                                       : "the history has not been read in time");
  }

  void Visit(const When& when, Visitor visit);
  void Post(Visitor visit);
  void RunVisits();

  const bool serves_only_history_;
  Mutex mutex_;
  Executor* loop_ ABSL_GUARDED_BY(mutex_) = nullptr;
  absl::Status why_closed_ ABSL_GUARDED_BY(mutex_) = Unavailable("the server is starting");
  std::vector<Visitor> visits_ ABSL_GUARDED_BY(mutex_);
  // These belong to the loop.
  Core* core_ = nullptr;
  history::Reader* history_ = nullptr;
  bool serves_ = false;
};

}  // namespace gcs::http
