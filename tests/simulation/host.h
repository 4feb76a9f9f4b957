#pragma once

#include "server/app/lifecycle.h"
#include "tests/simulation/peer_network.h"
#include "tests/simulation/store.h"
#include "tests/support/fake_call.h"

namespace gcs::simulation {

// A machine that runs the server's own life cycle, one after the other, as gcsd does.
class Host {
 public:
  Host(Universe& universe, Store& store, PeerNetwork& peers, std::string address,
       const control::Options& options);
  ~Host();

  void Start() { Start(first_options_); }
  // As SIGKILL.
  void Kill();
  // As SIGTERM, up to the end of the process.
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
  // Opens a call of Ray's protocol, which the process owns. It expires at once unless that serves.
  std::weak_ptr<FakeCall> CallRay(const std::string& path, FakeCall::Options options);
  // The caller goes.
  void EndCall(const std::weak_ptr<FakeCall>& call);

  const std::string& address() const { return address_; }
  bool is_running() const { return process_ != nullptr; }
  bool is_frozen() const;
  bool serves() const;
  // Null while it is not running, or is loading.
  Core* core() const;
  // Anything but what makes it start anew.
  const absl::Status& failure() const { return failure_; }

  // From the store only.
  bool is_cut_off = false;

 private:
  class Process;

  void Start(const ServerLifecycle::Options& options);

  Universe& universe_;
  Store& store_;
  PeerNetwork& peers_;
  const std::string address_;
  const ServerLifecycle::Options first_options_;
  absl::Status failure_;
  std::unique_ptr<Process> process_;
};

}  // namespace gcs::simulation
