#pragma once

#include <memory>

#include "server/history/replay.h"

namespace gcs {
class Core;
}

namespace gcs::history {

// The cluster at one instant of a history. It is a Core that is loaded from the history and never
// started, on a loop that stands still. So the rules that read a live cluster read this one too,
// and nothing in it expires or changes. It is for one thread.
class Past {
 public:
  // It blocks.
  static absl::StatusOr<std::unique_ptr<Past>> Load(const Archive& archive, const Route& route);
  ~Past();

  Core& core() const { return *core_; }
  // The time that was asked for, or else that of the last change.
  int64_t time_ms() const;
  Revision revision() const { return reached_.revision; }
  bool lacks_values() const { return lacks_values_; }

 private:
  class StillLoop;
  class Backend;
  Past();

  const std::unique_ptr<StillLoop> loop_;
  Reached reached_;
  bool lacks_values_ = false;
  std::unique_ptr<Core> core_;
};

}  // namespace gcs::history
