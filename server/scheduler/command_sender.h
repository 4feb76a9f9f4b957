#pragma once

#include "base/async/sliced_task.h"
#include "server/engine/environment.h"
#include "server/scheduler/runtime.h"

namespace gcs::control {

// Hands the scheduler's commands to the runtime of their node. A node must never act on what a
// crash could undo, nor obey a server that has been replaced. So commands leave in order, once all
// that is applied is durable, and only while the server holds its lease. It belongs to the loop.
class CommandSender {
 public:
  explicit CommandSender(const Environment& env);

  // The runtime must last until the loop has stopped.
  void SetRuntime(v1::NodeRuntime kind, Runtime& runtime) { runtimes_[kind] = &runtime; }
  // Null if this server cannot talk to such nodes.
  const Runtime* runtime(v1::NodeRuntime kind) const { return runtimes_[kind]; }

  // Only a leader knows which nodes take its commands.
  bool leads() const { return env_.role.leads; }
  // As in Runtime, which need not exist.
  bool Reaches(v1::NodeRuntime kind, const std::string& node_id) const;
  void Send(v1::NodeRuntime kind, const std::string& node_id, v1::NodeCommand command,
            Runtime::Done done);
  // Sends those that were waiting for the lease, if it is held again.
  void SendHeld() {
    if (!held_.empty()) task_.Wake();
  }

 private:
  bool SendSome(TimeSlice& slice);

  const Environment env_;
  std::array<Runtime*, v1::NodeRuntime_ARRAYSIZE> runtimes_{};
  std::deque<Work> held_;
  SlicedTask task_;
};

}  // namespace gcs::control
