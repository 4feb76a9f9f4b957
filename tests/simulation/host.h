#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/engine/options.h"
#include "tests/simulation/store.h"
#include "tests/simulation/universe.h"

namespace gcs {
class Core;
}
namespace gcs::rpc {
class Dispatcher;
}

namespace gcs::simulation {

// A machine that runs the server, and starts it anew whenever it gives up, as gcsd does.
class Host {
 public:
  Host(Universe& universe, Store& store, std::string address, const control::Options& options);
  ~Host();

  void Start();
  // As SIGKILL.
  void Kill();
  // As the first half of SIGTERM.
  void Resign();
  void SetFrozen(bool frozen);

  // Runs `work` in the process that is running now, when that gets to it.
  void Post(Work work);
  // For the process. Yields an empty address once this server leads, and otherwise as a
  // LeaderWaitQueue.
  void Admit(std::function<void(const absl::StatusOr<std::string>&)> admit);
  // `work` runs just before the process ends.
  void AtExit(Work work);
  rpc::Dispatcher& dispatcher();

  const std::string& address() const { return address_; }
  bool is_running() const { return process_ != nullptr; }
  bool is_frozen() const;
  // Null while it is not running, or is loading.
  Core* core() const;
  // Anything but what makes it start anew.
  const absl::Status& failure() const { return failure_; }

  // From the store only.
  bool is_cut_off = false;

 private:
  struct Process;

  void Boot(Process& process);
  void OnFailed(Process& process, const absl::Status& status);

  Universe& universe_;
  Store& store_;
  const std::string address_;
  const control::Options options_;
  absl::Status failure_;
  std::unique_ptr<Process> process_;
};

}  // namespace gcs::simulation
