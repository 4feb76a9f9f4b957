#include "tests/simulation/host.h"

#include "base/log.h"
#include "server/ray/front.h"
#include "server/transport/leader_wait_queue.h"
#include "storage/replication/replica.h"
#include "tests/simulation/fiber.h"

namespace gcs::simulation {

class Host::Process final : private ServerLifecycle::Platform {
 public:
  Process(Host& host, const ServerLifecycle::Options& options)
      : loop(host.universe_),
        random(host.universe_.random.Next()),
        wait_queue(loop, [] { return absl::OkStatus(); }),
        peers(host.peers_.Join(loop)),
        lifecycle(loop, random, {loop, loop}, *peers, *this, options),
        host_(host) {}
  ~Process() override {
    guard_.reset();
    for (Work& work : at_exit) work();
  }

  Loop loop;
  Random random;
  rpc::LeaderWaitQueue wait_queue;
  const std::unique_ptr<ray::PeerTransport> peers;
  ServerLifecycle lifecycle;
  rpc::Protocol* ray = nullptr;
  std::vector<std::shared_ptr<FakeCall>> ray_calls;
  std::vector<Work> at_exit;

 private:
  void RunBlocking(Work work) override { loader_.emplace(loop).Start(std::move(work)); }

  absl::StatusOr<std::unique_ptr<storage::Backend>> OpenStore() override {
    return storage::MakeReplica(
        loop, std::make_unique<Fiber>(loop), host_.store_.Connect(host_.is_cut_off),
        {absl::StrCat(random.Next()), host_.address_, host_.address_, storage::Timing()});
  }

  void OnLeaderSeen(const std::string& address) override { wait_queue.OnLeaderSeen(address); }

  absl::Status OnServing(Core& /*core*/, ray::Front& front) override {
    Log(Severity::kInfo, host_.address_, " has taken over");
    ray = &front;
    wait_queue.OnLeading();
    return absl::OkStatus();
  }

  void OnStopped() override {
    const std::optional<ServerLifecycle::Options> next = lifecycle.NextOptions();
    if (!guard_) return;
    if (!next) return host_.failure_.Update(lifecycle.ending());
    Log(Severity::kWarning, lifecycle.ending().message());
    host_.universe_.After(absl::Milliseconds(1), guard_->Wrap([&host = host_, next = *next] {
      const bool frozen = host.is_frozen();
      host.Start(next);
      host.SetFrozen(frozen);
    }));
  }

  Host& host_;
  // Empty once the process is dead.
  std::optional<WeakCallbackGuard> guard_{std::in_place};
  std::optional<Fiber> loader_;  // Last, so that it ends first.
};

Host::Host(Universe& universe, Store& store, PeerNetwork& peers, std::string address,
           const control::Options& options)
    : universe_(universe),
      store_(store),
      peers_(peers),
      address_(std::move(address)),
      first_options_{.core = options, .store_patience = absl::InfiniteDuration()} {}

Host::~Host() = default;

void Host::Start(const ServerLifecycle::Options& options) {
  process_ = nullptr;
  process_ = std::make_unique<Process>(*this, options);
}

void Host::Kill() { process_ = nullptr; }

void Host::Resign() {
  if (process_) process_->lifecycle.Stop(absl::OkStatus());
}

void Host::SetFrozen(bool frozen) {
  if (process_) process_->loop.frozen = frozen;
}

bool Host::is_frozen() const { return process_ && process_->loop.frozen; }

bool Host::serves() const {
  return process_ && process_->lifecycle.state() == ServerLifecycle::State::kServing;
}

void Host::Post(Work work) {
  if (process_) process_->loop.Post(std::move(work));
}

void Host::Admit(std::function<void(const absl::StatusOr<std::string>&)> admit) {
  serves() ? admit(std::string()) : process_->wait_queue.Enter(std::move(admit));
}

void Host::AtExit(Work work) { process_->at_exit.push_back(std::move(work)); }

rpc::Dispatcher& Host::dispatcher() { return core()->dispatcher(); }

std::weak_ptr<FakeCall> Host::CallRay(const std::string& path, FakeCall::Options options) {
  if (!serves()) return {};
  return process_->ray_calls.emplace_back(
      std::make_shared<FakeCall>(process_->loop, *process_->ray, path, std::move(options)));
}

void Host::EndCall(const std::weak_ptr<FakeCall>& call) {
  if (!call.expired()) Post([this, call] { std::erase(process_->ray_calls, call.lock()); });
}

Core* Host::core() const { return process_ ? process_->lifecycle.core() : nullptr; }

}  // namespace gcs::simulation
