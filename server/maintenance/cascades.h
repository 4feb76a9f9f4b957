#pragma once

#include <map>
#include <string>

#include "base/async/sliced_task.h"
#include "server/engine/context.h"
#include "server/engine/rule_runner.h"
#include "server/state/walk.h"

namespace gcs::control {

// Carries out what follows from a death or a deletion for other records, which can be too much for
// one transaction. It works off the clean-up markers in turns, a bounded transaction at a time, on
// the loop. Its progress is not stored: each step can be repeated, so after a crash it starts
// again.
class Cascades {
 public:
  Cascades(const state::Database& durable, const RuleRunner& runner)
      : durable_(durable), runner_(runner) {}

  bool HasWork() const { return static_cast<bool>(NextMarker("")); }
  void Step(Context& context, TimeSlice& slice);

 private:
  struct Progress {
    size_t sweep = 0;
    std::optional<state::Walk> walk;
  };

  // The first marker after `after` that is not an upload's.
  state::Row NextMarker(absl::string_view after) const;
  // Returns whether the marker is finished. Each row looked at is a step.
  static bool Advance(Context& context, absl::string_view marker, Progress& progress,
                      TimeSlice& slice);

  const state::Database& durable_;
  const RuleRunner& runner_;
  std::map<std::string, Progress, std::less<>> progress_;
  std::string last_marker_;
};

}  // namespace gcs::control
