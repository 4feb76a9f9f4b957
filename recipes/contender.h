#pragma once

#include <memory>
#include <mutex>

#include "base/mutex.h"
#include "recipes/line.h"
#include "recipes/lock.h"

namespace gcs::recipes {

// One place in the line of a lock: it opens a session, puts a key in that, and watches the line
// until its key is the oldest. Any thread may use it.
class Contender : public std::enable_shared_from_this<Contender> {
 public:
  enum class Mode {
    // `tell` runs once: with the fence, or with the error that has ended the wait.
    kOnce,
    // It runs at each change, and a place that is lost is taken again.
    kForGood,
  };

  Contender(KeyValueAccessor& kv, LockOptions options) : kv_(kv), options_(std::move(options)) {}

  // FAILED_PRECONDITION while it is in the line.
  absl::Status Join(Mode mode, Callback<v1::Fence> tell);
  // No callback runs afterwards. Returns one of kOnce that has not run.
  Callback<v1::Fence> Leave();

  // Nothing unless it is first, and its term is held.
  std::optional<v1::Fence> fence() const;

 private:
  struct Place {
    Line line;
    KeySession session{};
    bool has_told_fence = false;
    Subscription to_line{};
    Subscription to_term{};
  };

  // A callback that calls `method` under the mutex, unless the place has been left by then.
  template <typename Method>
  auto ForThisPlace(Method method);

  void TakePlace();
  void OnSession(const absl::StatusOr<KeySession>& session);
  void OnStep(const absl::Status& status);
  void OnKey(const Change<v1::KeyValue>& change);
  void OnTerm(TermState state, const absl::Status& why);
  void SetGrant(v1::Fence fence, Term term);
  void TellIfHeld();
  void Tell(const absl::StatusOr<v1::Fence>& news);
  void Lose(const absl::Status& why);
  std::shared_ptr<Place> GiveUpPlace();
  std::string OwnKey() const;

  KeyValueAccessor& kv_;
  const LockOptions options_;
  // It is held during the application's callback, which may use or destroy the lock.
  mutable std::recursive_mutex mutex_;
  std::shared_ptr<Place> place_;
  Mode mode_ = Mode::kOnce;
  Callback<v1::Fence> tell_;
  // A copy for fence(), which must not wait for a callback.
  mutable Mutex grant_mutex_;
  std::pair<v1::Fence, Term> grant_ ABSL_GUARDED_BY(grant_mutex_);
};

}  // namespace gcs::recipes
