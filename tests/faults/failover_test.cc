#include <atomic>
#include <deque>
#include <fstream>
#include <iostream>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "accessors/actor_info_accessor.h"
#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "base/environment.h"
#include "tests/faults/replicated_store.h"
#include "tests/faults/traffic.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

uint64_t Setting(const char* name, uint64_t fallback) {
  uint64_t value = 0;
  return absl::SimpleAtoi(GetEnvironment(name).value_or(""), &value) ? value : fallback;
}

// Three servers on a store with replicas, and three nodes. All the while, clients work on keys and
// create actors. GCS_OPERATIONS_FILE names a file for the history of the keys.
class FailoverTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (int i = 0; i < 3; ++i) {
      ServerProcess& server = servers_.emplace_back(kGcsd, std::vector{"--store=" + store_->url()});
      Must(i == 0 ? server.Start() : server.StandBy());
      absl::StrAppend(&addresses_, i == 0 ? "" : ",", server.address());
    }
    for (const char* name : {"a", "b", "c"}) {
      Must(nodes_.emplace_back(std::vector<std::string>{"examples/actor_node", addresses_, name})
               .AwaitLine("is ready"));
      clients_.push_back(
          Must(GcsClient::Connect({.address = addresses_, .timeout = absl::Minutes(5)})));
      traffic_.AddClient(name, clients_.back()->Kv());
    }
    driver_ = std::thread([this] { Drive(); });
  }

  void TearDown() override {
    is_stopping_ = true;
    if (driver_.joinable()) driver_.join();
    if (const auto path = GetEnvironment("GCS_OPERATIONS_FILE")) {
      std::ofstream file(*path);
      traffic_.history().WriteJsonLines(file);
    }
    if (!HasFailure()) return;
    for (ServerProcess& server : servers_) std::cerr << server.process().err() << "\n";
  }

  static absl::StatusOr<v1::ServerStatus> StatusOf(const ServerProcess& server) {
    const auto client = GcsClient::Connect({.address = server.address(), .finds_leader = false});
    if (!client.ok()) return client.status();
    return AWAIT(v1::ServerStatus, (*client)->Admin().AsyncGetStatus(done));
  }

  ServerProcess& Leader() {
    ServerProcess* leader = nullptr;
    const auto leads = [](const ServerProcess& server) {
      const auto status = StatusOf(server);
      return status.ok() && status->role() == v1::ROLE_LEADER && status->storage().healthy();
    };
    const bool found = WaitUntil([&] {
      for (ServerProcess& server : servers_) leader = leads(server) ? &server : leader;
      return leader != nullptr;
    });
    if (!found) throw std::runtime_error("no server leads");
    return *leader;
  }

  void ExpectProgress() {
    const size_t writes = traffic_.writes_done() + 200;
    const size_t actors = actors_alive_ + 3;
    ASSERT_TRUE(WaitUntil([&] {
      return HasFailure() || (traffic_.writes_done() > writes && actors_alive_ > actors);
    }));
  }

  void StopLeader(int signal) {
    ServerProcess& leader = Leader();
    leader.process().Signal(signal);
    ExpectProgress();
    if (signal == SIGSTOP) return leader.process().Signal(SIGCONT);
    leader.process().Wait();
    Must(leader.StandBy());
  }

  // Its clients have not left it by then, and send it more.
  void FreezeLeaderUntilReplaced() {
    ServerProcess& leader = Leader();
    leader.process().Freeze();
    ASSERT_TRUE(WaitUntil([&] { return store_->Holder() != leader.address(); }));
    const auto successor = Must(GcsClient::Connect({.address = store_->Holder()}));
    Must(AWAIT(PutResult, successor->Kv().AsyncPut("other", "k", "v", done)));
    leader.process().Signal(SIGCONT);
    ExpectProgress();
  }

  // So that it dies with writes that are applied and not stored.
  void KillLeaderWhileTheStoreHoldsItsWrites() {
    ServerProcess& leader = Leader();
    store_->HoldWrites(true);
    WaitUntil([&] { return !StatusOf(leader).value_or(v1::ServerStatus()).storage().healthy(); });
    leader.process().Kill();
    store_->HoldWrites(false);
    ExpectProgress();
    Must(leader.StandBy());
  }

  void ChangePrimary(bool by_kill) {
    store_->ChangePrimary(by_kill);
    ExpectProgress();
  }

  // No server is left that could repair a loss.
  void KillThePrimaryAndEveryServer() {
    if (!store_->is_synchronous()) return;
    for (ServerProcess& server : servers_) server.process().Signal(SIGKILL);
    store_->ChangePrimary(/*by_kill=*/true);
    for (ServerProcess& server : servers_) server.Launch();
    ExpectProgress();
  }

  void ExpectNothingLostAndNobodyDead() {
    is_stopping_ = true;
    driver_.join();
    ASSERT_TRUE(WaitUntil([&] { return traffic_.IsIdle(); }));
    traffic_.ReadAll();
    EXPECT_TRUE(WaitUntil([&] { return traffic_.IsIdle() && traffic_.AreSubscribersUpToDate(); }));
    const History history = traffic_.history();
    EXPECT_OK(CheckLinearizable(history));
    EXPECT_OK(CheckSubscriptions(history));

    GcsClient& client = *clients_[0];
    const auto actors = Must(AwaitAll<v1::Actor>([&](auto page, auto done) {
      client.Actors().AsyncList({.state = v1::ACTOR_STATE_ALIVE}, page, done);
    }));
    EXPECT_EQ(actors.size(), actors_alive_);
    const auto nodes = Must(
        AWAIT(Page<v1::Node>, client.Nodes().AsyncList({.state = v1::NODE_STATE_ALIVE}, {}, done)));
    EXPECT_EQ(nodes.items.size(), 3);
    std::cout << history.operations.size() << " operations, " << history.notifications.size()
              << " notifications, " << actors.size() << " actors\n";
  }

 private:
  // One actor at a time is on its way.
  void Drive() {
    Subscription wait;
    size_t actors_made = 0;
    ActorInfoAccessor& actors = clients_[0]->Actors();
    WaitUntil(
        [&] {
          traffic_.Step();
          if (actors_made > actors_alive_) return HasFailure();
          if (is_stopping_) return true;
          v1::Actor actor;
          actor.set_id(absl::StrCat("actor-", ++actors_made));
          actor.set_detached(true);
          actors.AsyncCreate(actor, [](const auto& created) { EXPECT_OK(created); });
          wait = actors.AsyncWaitUntilAlive(actor.id(), [this](const auto& alive) {
            if (alive.ok()) ++actors_alive_;
          });
          return false;
        },
        absl::InfiniteDuration());
  }

  const std::unique_ptr<ReplicatedStore> store_ = ReplicatedStore::Start(GetParam());
  std::deque<ServerProcess> servers_;
  std::string addresses_;
  std::deque<Process> nodes_;
  Traffic traffic_{Setting("GCS_SEED", 1)};
  std::atomic<size_t> actors_alive_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::unique_ptr<GcsClient>> clients_;
  std::thread driver_;
};

INSTANTIATE_TEST_SUITE_P(All, FailoverTest, testing::Values("redis", "postgres"),
                         [](const auto& info) { return info.param; });

// GCS_FAULTS asks for that many more, in an order that GCS_SEED decides.
TEST_P(FailoverTest, TheClusterWorksOnThroughKillsFreezesAndFailovers) {
  const std::function<void()> faults[] = {[&] { StopLeader(SIGKILL); },
                                          [&] { ChangePrimary(/*by_kill=*/true); },
                                          [&] { StopLeader(SIGSTOP); },
                                          [&] { StopLeader(SIGTERM); },
                                          [&] { ChangePrimary(/*by_kill=*/false); },
                                          [&] { FreezeLeaderUntilReplaced(); },
                                          [&] { KillLeaderWhileTheStoreHoldsItsWrites(); },
                                          [&] { KillThePrimaryAndEveryServer(); }};
  ExpectProgress();
  Random random(Setting("GCS_SEED", 1));
  for (uint64_t i = 0; i < std::size(faults) + Setting("GCS_FAULTS", 0) && !HasFailure(); ++i) {
    faults[i < std::size(faults) ? i : random.Below(std::size(faults))]();
  }
  ExpectNothingLostAndNobodyDead();
}

}  // namespace
}  // namespace gcs
