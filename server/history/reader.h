#pragma once

#include <atomic>
#include <list>

#include "base/async/event_loop.h"
#include "base/async/worker_thread.h"
#include "gcs/v1/history.pb.h"
#include "server/history/flush.h"
#include "server/history/past.h"
#include "server/native/history.h"

namespace gcs::history {

// Answers questions about a history, one at a time on a thread of its own. It keeps the instants
// that were last asked for loaded, since a listing comes in pages. Call it on the loop.
class Reader final : public rpc::History {
 public:
  // Runs on the thread.
  using Visitor = absl::AnyInvocable<void(const absl::StatusOr<Past*>&)>;

  // `flush` is null unless this server may write the history.
  static absl::StatusOr<std::unique_ptr<Reader>> Start(EventLoop& loop, const blob::Url& url,
                                                       Flusher flush);
  // Questions that are left get no answer.
  ~Reader() override;

  void Ask(Question question, control::Leftovers::Answer answer) override;
  void Visit(const v1::Instant& at, Visitor visit);

 private:
  struct Loaded {
    std::string name;
    absl::Duration used_at;
    std::unique_ptr<Past> past;
  };

  Reader(EventLoop& loop, Flusher flush);

  // `job` runs on the thread, once the catalog reaches `until` if it can. It gets an error if not,
  // or else is run at once with one if too many are waiting.
  void Post(const v1::Instant& until, absl::AnyInvocable<void(const absl::Status&)> job);
  void DropUnused();

  // The rest is for the thread.
  absl::Status Relist();
  // Lists once the flush can be read, or else has the catalog end with a gap.
  absl::Status CatchUp(const Flush& flush);
  // Runs `read` again if files have been merged or dropped under it.
  absl::Status WithCatalog(absl::FunctionRef<absl::Status()> read);
  absl::StatusOr<Past*> Open(const v1::Instant& at);
  absl::StatusOr<std::string> Answer(const Question& question);
  absl::Status Describe(const v1::GetHistoryRequest& request, v1::GetHistoryReply& reply);

  EventLoop& loop_;
  const Flusher flush_;
  Archive archive_;
  Timer drop_unused_;
  WeakCallbackGuard guard_;
  std::atomic<size_t> waiting_ = 0;
  // The time and the revision before which the catalog has everything.
  std::atomic<int64_t> listed_ms_ = 0;
  std::atomic<Revision> listed_revision_ = 0;
  std::atomic<bool> is_cancelled_ = false;

  // These belong to the thread.
  Catalog catalog_;
  absl::Duration listed_at_ = -absl::InfiniteDuration();
  std::list<Loaded> loaded_;  // The last used first.

  WorkerThread thread_;  // Last, so that it ends first.
};

}  // namespace gcs::history
