#pragma once

#include <atomic>
#include <map>

#include "base/async/worker_thread.h"
#include "base/mutex.h"
#include "server/history/handover.h"
#include "server/history/settings.h"

namespace gcs::history {

// Writes one leader's pieces to the archive, in order, and tries each until it succeeds. Segments,
// snapshots and tidying have a thread each, so that changes never wait for the other two. Any
// thread may call it, and only AwaitArchived and the destructor block.
class Uploader {
 public:
  // The leader, as it is when it begins.
  struct Leader {
    uint64_t history_id;
    int64_t time_ms;
    Revision revision;
    // As for Handover.
    std::deque<Piece> followed;
    // Whether its predecessor may still be writing its last segment.
    bool shares_store;
    // Both are called on the threads. The second gets the task events that the history ends with.
    std::function<bool()> holds_lease;
    std::function<void(state::RowTree)> on_earlier_attempts;
  };

  struct Backlog {
    size_t bytes = 0;
    // Of the oldest change. Zero if there is none.
    int64_t since_ms = 0;
    bool has_snapshot = false;
    absl::Status problem{};
  };

  static absl::StatusOr<std::unique_ptr<Uploader>> Start(const Settings& settings, Leader leader);
  // Gives what is left a few seconds.
  ~Uploader();

  // The first needs an image.
  void Add(Piece piece);
  // Has the limits applied, unless that is under way.
  void Tidy(absl::Time now);

  Backlog backlog() const;
  // Returns true when all that has been added can be read, and false when writing fails or after a
  // few seconds.
  bool AwaitArchived();

 private:
  enum class Job : uint8_t { kSegments, kSnapshots, kTidying };
  struct Snapshot {
    File file;
    Image image;
    bool is_first;
  };

  Uploader(const Settings& settings, Leader leader);

  absl::Status FindPlace();
  void WriteSegments();
  std::vector<Piece> TakeSegment();
  void Number(Piece& piece);
  void WriteSnapshots();
  absl::Status Write(Snapshot snapshot) const;
  void LoadEarlierAttempts(const Catalog& catalog);
  absl::Status TidyNow(absl::Time now) const;

  // Returns false if it has been cancelled first.
  bool Persist(Job job, absl::FunctionRef<absl::Status()> attempt);
  void Report(Job job, const absl::Status& outcome);
  void WaitUntil(absl::Duration patience, absl::FunctionRef<bool()> is_over)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Settings settings_;
  Leader leader_;
  Archive archive_;
  std::atomic<bool> is_cancelled_ = false;
  // Not before the first snapshot, since the earlier task events are read until then.
  std::atomic<bool> may_tidy_ = false;

  // These belong to the segment thread.
  File previous_;
  std::optional<Break> first_start_;
  // These belong to the snapshot thread.
  bool has_written_snapshot_ = false;
  state::RowTree earlier_attempts_;

  mutable Mutex mutex_;
  uint64_t term_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<Piece> pieces_ ABSL_GUARDED_BY(mutex_);
  // With those that are being written.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t writing_since_ms_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t bytes_archived_ ABSL_GUARDED_BY(mutex_) = 0;
  // A newer one replaces it.
  std::optional<Snapshot> next_snapshot_ ABSL_GUARDED_BY(mutex_);
  int snapshots_left_ ABSL_GUARDED_BY(mutex_) = 0;
  // Whether the history cannot be read up to its end without one of those.
  bool needs_snapshot_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<Job, absl::Status> problems_ ABSL_GUARDED_BY(mutex_);

  // Last, so that they end first. Each posts only to those above it.
  WorkerThread tidying_;
  WorkerThread snapshots_;
  WorkerThread segments_;
};

}  // namespace gcs::history
