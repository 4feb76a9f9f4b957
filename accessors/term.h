#pragma once

#include <functional>
#include <memory>

#include "subscription.h"

namespace gcs {

enum class TermState {
  // The server cannot have given the holder's work to another.
  kHeld,
  // No renewal has been confirmed in time, so it may be about to. Stop or pause the work. The term
  // is held again if the server turns out to have waited, as it does after an outage of its own.
  kLapsed,
  // It is over for good.
  kEnded,
};

// `why` is OK for kHeld.
using TermCallback = std::function<void(TermState state, const absl::Status& why)>;

// The time for which a node, a task lease or a session is valid, which the library renews for as
// long as a copy of this exists. It lapses by this process's own clock, a tenth of its length
// before the server could end it, so a holder that is cut off knows in time. Any thread may use it,
// and it may outlive the client.
class Term {
 public:
  // For implementations of the accessors.
  class Source {
   public:
    virtual ~Source() = default;
    virtual TermState state() const = 0;
    virtual Subscription OnChange(TermCallback on_change) = 0;
  };

  // One that has ended.
  Term() = default;
  explicit Term(std::shared_ptr<Source> source) : source_(std::move(source)) {}

  // These read the clock, so they are right even if the callbacks are behind or the process has
  // been frozen.
  TermState state() const { return source_ ? source_->state() : TermState::kEnded; }
  bool IsHeld() const { return state() == TermState::kHeld; }

  // Reports each change on the client's executor, beginning with the state now unless that is
  // kHeld.
  Subscription OnChange(TermCallback on_change) const {
    if (source_) return source_->OnChange(std::move(on_change));
    on_change(TermState::kEnded, absl::NotFoundError("there is no such term"));
    return {};
  }

 private:
  std::shared_ptr<Source> source_;
};

}  // namespace gcs
