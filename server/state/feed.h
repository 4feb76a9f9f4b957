#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "base/executor.h"
#include "gcs/v1/common.pb.h"

namespace gcs::state {

// The server's end of one subscription. It holds a position and no changes, so a subscriber that
// stops pulling costs nothing more and holds nobody up. Destroying it ends the subscription.
class Feed {
 public:
  // Takes one encoded v1::AnyChange, and returns whether it has room for another.
  using Sink = absl::FunctionRef<bool(absl::string_view change)>;

  struct Report {
    std::string subject;
    uint64_t lag = 0;
    bool syncing = false;
  };

  virtual ~Feed() = default;

  // Gives the sink what is ready, for a bounded time. Returns true if it should be pulled again,
  // and false if it will wake its owner when there is more. Pull a new feed once without a wake.
  bool Pull(Sink sink) { return awake_ = Emit(sink); }

  // `wake` must not pull or destroy any feed before it returns.
  void OnWake(Work wake) { wake_ = std::move(wake); }

  virtual Report report() const = 0;

 protected:
  // As Pull.
  virtual bool Emit(Sink sink) = 0;

  void Wake() {
    if (!std::exchange(awake_, true)) wake_();
  }

 private:
  Work wake_;
  bool awake_ = true;
};

// A v1::AnyChange.
std::string EncodeChange(const v1::ChangeInfo& info, absl::string_view record = {});

}  // namespace gcs::state
