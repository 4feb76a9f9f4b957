#pragma once

#include "absl/functional/any_invocable.h"

namespace gcs {

using Work = absl::AnyInvocable<void()>;

// Something that runs work.
class Executor {
 public:
  virtual ~Executor() = default;

  // Arranges for `work` to run once. Any thread may call this.
  virtual void Post(Work work) = 0;
};

// Runs work at once, on the thread that posts it.
class InlineExecutor final : public Executor {
 public:
  void Post(Work work) override { work(); }
};

}  // namespace gcs
