#include <atomic>
#include <latch>
#include <thread>

#include "absl/strings/str_cat.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "base/async/worker_thread.h"
#include "base/random.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

// An application's executor with several threads.
class Pool final : public Executor {
 public:
  void Post(Work work) override { threads_[next_++ % 3].Post(std::move(work)); }

 private:
  std::atomic<size_t> next_ = 0;
  WorkerThread threads_[3];
};

// Counts completions, and checks that none runs twice or beside another.
class Completions {
 public:
  auto Expect() {
    ++expected_;
    return [this, ran = std::make_shared<bool>()](const auto& result) {
      EXPECT_FALSE(std::exchange(*ran, true));
      const absl::Status& status = StatusOf(result);
      EXPECT_TRUE(status.ok() || absl::IsCancelled(status)) << status;
      if (!status.ok()) ++cancelled;
      ++completed_;
    };
  }
  bool AllRun() {
    return WaitUntil([&] { return completed_ == expected_; });
  }

  std::atomic<int> cancelled = 0;

 private:
  std::atomic<int> expected_ = 0;
  std::atomic<int> completed_ = 0;
};

// Real threads and a real server, while a writer keeps the key "k" changing.
class LifetimeTest : public testing::TestWithParam<std::string> {
 protected:
  LifetimeTest() {
    writer_thread_ = std::thread([this] {
      for (int i = 0; !stopping_; ++i) {
        const auto quick = writer_->WithTimeout(absl::Milliseconds(200));
        AWAIT(PutResult, quick->Kv().AsyncPut("ns", "k", absl::StrCat(i), done)).IgnoreError();
      }
    });
  }
  ~LifetimeTest() override {
    stopping_ = true;
    writer_thread_.join();
  }

  std::unique_ptr<GcsClient> Connect() {
    if (GetParam() == "inline") return live_.Connect(std::make_shared<InlineExecutor>());
    return live_.Connect(GetParam() == "pool" ? pool_ : nullptr);
  }

  LiveStore live_;
  Completions completions_;

 private:
  const std::shared_ptr<Executor> pool_ = std::make_shared<Pool>();
  const std::unique_ptr<GcsClient> writer_ = live_.Connect();
  std::atomic<bool> stopping_ = false;
  std::thread writer_thread_;
};

INSTANTIATE_TEST_SUITE_P(Executors, LifetimeTest, testing::Values("own", "inline", "pool"),
                         [](const auto& info) { return info.param; });

TEST_P(LifetimeTest, NoChangeCallbackRunsAfterCancelReturnsOnAnyThread) {
  const auto client = Connect();
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int seed = 0; seed < 3; ++seed) {
    threads.emplace_back([&, seed] {
      Random random(seed);
      for (int round = 0; round < 40; ++round) {
        // Freed right after the cancel, so that the sanitizers see any later use.
        const auto calls = std::make_unique<std::atomic<uint64_t>>(0);
        const Subscription subscription = client->Kv().AsyncSubscribe(
            "ns", "k", [&count = *calls](const auto&) { ++count; }, completions_.Expect());
        const uint64_t wanted = random.Below(3);
        EXPECT_TRUE(WaitUntil([&] { return *calls >= wanted; }));
        subscription.Cancel();
        const uint64_t at_cancel = *calls;
        if (round % 2 == 0) Must(AWAIT(PutResult, client->Kv().AsyncPut("ns", "k", "v", done)));
        EXPECT_EQ(*calls, at_cancel);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(completions_.AllRun());
}

TEST_P(LifetimeTest, CancelWaitsForTheCallbackThatIsRunning) {
  const auto client = Connect();
  std::latch entered(1);
  std::atomic<bool> cancelling = false;
  bool left = false;
  const auto on_change = [&](const auto&) {
    if (left) return;
    entered.count_down();
    WaitUntil([&] { return cancelling.load(); });
    left = true;
  };
  const Subscription subscription = client->Kv().AsyncSubscribe("ns", "k", on_change, nullptr);
  entered.wait();
  cancelling = true;
  subscription.Cancel();
  EXPECT_TRUE(left);
}

TEST_P(LifetimeTest, ASubscriptionMayBeDestroyedInsideItsOwnCallback) {
  const auto client = Connect();
  std::optional<Subscription> subscription;
  std::latch assigned(1);
  std::atomic<int> calls = 0;
  const auto on_change = [&](const auto&) {
    assigned.wait();
    subscription.reset();
    ++calls;
  };
  subscription = client->Kv().AsyncSubscribe("ns", "k", on_change, completions_.Expect());
  assigned.count_down();
  ASSERT_TRUE(WaitUntil([&] { return calls > 0; }));
  Must(AWAIT(PutResult, client->Kv().AsyncPut("ns", "k", "v", done)));
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(completions_.AllRun());
}

TEST_P(LifetimeTest, TwoCallbacksMayCancelEachOther) {
  const std::unique_ptr<GcsClient> clients[] = {Connect(), live_.Connect()};
  Subscription subscriptions[2];
  std::latch ready(3);
  std::latch finished(2);
  for (const int own : {0, 1}) {
    const auto on_change = [&, own, first = true](const auto&) mutable {
      if (!std::exchange(first, false)) return;
      ready.arrive_and_wait();
      subscriptions[1 - own].Cancel();
      finished.count_down();
    };
    subscriptions[own] = clients[own]->Kv().AsyncSubscribe("ns", "k", on_change, nullptr);
  }
  ready.count_down();
  EXPECT_TRUE(WaitUntil([&] { return finished.try_wait(); }));
}

TEST_P(LifetimeTest, TheClientMayBeDestroyedWithWorkUnderWay) {
  for (int round = 0; round < 20; ++round) {
    auto client = Connect();
    std::atomic<bool> destroyed = false;
    const Subscription outlives_it = client->Kv().AsyncSubscribe(
        "ns", "k", [&](const auto&) { EXPECT_FALSE(destroyed); }, completions_.Expect());
    v1::Node node;
    node.set_id(absl::StrCat(round));
    client->Nodes().RegisterSelf(node, nullptr, completions_.Expect());
    if (round % 2 == 0) Must(AWAIT(PutResult, client->Kv().AsyncPut("ns", "k", "v", done)));
    for (int i = 0; i < 200; ++i) client->Kv().AsyncPut("ns", "k", "v", completions_.Expect());
    client.reset();
    destroyed = true;
    ASSERT_TRUE(completions_.AllRun());
  }
}

TEST_P(LifetimeTest, TheClientMayBeDestroyedInsideItsCallback) {
  for (int round = 0; round < 10; ++round) {
    auto client = Connect();
    std::latch issued(1);
    std::atomic<int> calls = 0;
    const auto destroy = [&](const auto&) {
      issued.wait();
      client.reset();
      ++calls;
    };
    Subscription subscription;
    if (round % 2 == 0) {
      client->Kv().AsyncGet("ns", "k", destroy);
    } else {
      subscription = client->Kv().AsyncSubscribe("ns", "k", destroy, completions_.Expect());
    }
    for (int i = 0; i < 100; ++i) client->Kv().AsyncPut("ns", "k", "v", completions_.Expect());
    issued.count_down();
    ASSERT_TRUE(WaitUntil([&] { return calls > 0; }));
    ASSERT_TRUE(completions_.AllRun());
    EXPECT_EQ(calls, 1);
  }
}

TEST_P(LifetimeTest, DuringAReconnectEverythingUnfinishedIsCancelled) {
  auto client = Connect();
  Subscription established;
  Must(AWAIT(void, established = client->Kv().AsyncSubscribe("ns", "k", nullptr, done)));
  live_.server().process().Kill();
  established.Cancel();
  client->Kv().AsyncSubscribe("ns", "k", nullptr, completions_.Expect()).Cancel();
  EXPECT_TRUE(completions_.AllRun());

  client->Kv().AsyncSubscribe("ns", "k", nullptr, completions_.Expect()).Detach();
  for (int i = 0; i < 10; ++i) client->Kv().AsyncPut("ns", "k", "v", completions_.Expect());
  client.reset();
  EXPECT_TRUE(completions_.AllRun());
  EXPECT_EQ(completions_.cancelled, 12);
}

}  // namespace
}  // namespace gcs
