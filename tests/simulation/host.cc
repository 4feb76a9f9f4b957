#include "tests/simulation/host.h"

#include "base/log.h"
#include "server/app/core.h"
#include "server/native/dispatcher.h"
#include "server/transport/leader_wait_queue.h"
#include "storage/replication/replica.h"
#include "tests/simulation/fiber.h"

namespace gcs::simulation {

struct Host::Process {
  explicit Process(Universe& universe)
      : loop(universe),
        random(universe.random.Next()),
        wait_queue(loop, [] { return absl::OkStatus(); }) {}
  ~Process() {
    for (Work& work : at_exit) work();
  }

  Loop loop;
  Random random;
  rpc::LeaderWaitQueue wait_queue;
  std::unique_ptr<Core> core;

  bool serves = false;
  std::vector<Work> at_exit;
  WeakCallbackGuard guard;
  Fiber boot{loop};
};

Host::Host(Universe& universe, Store& store, std::string address, const control::Options& options)
    : universe_(universe), store_(store), address_(std::move(address)), options_(options) {}

Host::~Host() = default;

void Host::Start() {
  process_ = nullptr;
  process_ = std::make_unique<Process>(universe_);
  process_->boot.Start([this, &process = *process_] { Boot(process); });
}

void Host::Boot(Process& process) {
  Core::Events events{
      .ready =
          [this, &process] {
            Log(Severity::kInfo, address_, " has taken over");
            process.serves = true;
            process.wait_queue.OnLeading();
          },
      .failed = [this, &process](const absl::Status& status) { OnFailed(process, status); },
      .leader_seen =
          [&process](const std::string& leader) { process.wait_queue.OnLeaderSeen(leader); }};
  auto backend = storage::MakeReplica(
      process.loop, std::make_unique<Fiber>(process.loop), store_.Connect(is_cut_off),
      {absl::StrCat(process.random.Next()), address_, address_, storage::Timing()});
  auto core = Core::Load(process.loop, process.random, process.loop, std::move(backend), options_,
                         std::move(events));
  if (process.boot.is_ending()) return;
  if (!core.ok()) return OnFailed(process, core.status());
  process.core = *std::move(core);
  if (const absl::Status status = process.core->Start(); !status.ok()) OnFailed(process, status);
}

void Host::OnFailed(Process& process, const absl::Status& status) {
  Log(Severity::kWarning, status.message());
  if (!absl::IsAborted(status) && !absl::IsUnavailable(status)) failure_.Update(status);
  universe_.After(absl::Milliseconds(absl::IsAborted(status) ? 1 : 250), process.guard.Wrap([this] {
    const bool frozen = is_frozen();
    Start();
    SetFrozen(frozen);
  }));
}

void Host::Kill() { process_ = nullptr; }

void Host::Resign() {
  if (core() != nullptr) process_->core->Resign();
}

void Host::SetFrozen(bool frozen) {
  if (process_) process_->loop.frozen = frozen;
}

bool Host::is_frozen() const { return process_ && process_->loop.frozen; }

void Host::Post(Work work) {
  if (process_) process_->loop.Post(std::move(work));
}

void Host::Admit(std::function<void(const absl::StatusOr<std::string>&)> admit) {
  process_->serves ? admit(std::string()) : process_->wait_queue.Enter(std::move(admit));
}

void Host::AtExit(Work work) { process_->at_exit.push_back(std::move(work)); }

rpc::Dispatcher& Host::dispatcher() { return process_->core->dispatcher(); }

Core* Host::core() const { return process_ ? process_->core.get() : nullptr; }

}  // namespace gcs::simulation
