#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "server/app/core.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

// Runs callbacks only when the test says so.
class HeldExecutor final : public Executor {
 public:
  void Post(Work work) override { waiting_.push_back(std::move(work)); }
  bool RunAll() {
    std::vector<Work> taken = std::exchange(waiting_, {});
    for (Work& work : taken) work();
    return !taken.empty();
  }

 private:
  std::vector<Work> waiting_;
};

class SubscriptionsTest : public ClusterTest {
 protected:
  void SetUp() override {
    options_.change_log_bytes = 64 * kKiB;
    ClusterTest::SetUp();
  }

  void TearDown() override {
    CloseClients();
    RunHeldCallbacks();
  }

  void RunHeldCallbacks() {
    do {
      loop_.RunUntilIdle();
    } while (executor_->RunAll());
  }

  void Follow(const SubscribeOptions& options = {}) {
    FOLLOW(seen_, store().Kv().AsyncSubscribePrefix("ns", "k", options, on_change, done));
  }

  // The subscriber hears nothing of what happens in `change`, and then connects again.
  void WhileAway(absl::FunctionRef<void(KeyValueAccessor&)> change) {
    KeyValueAccessor& kv = NewClient().Kv();
    network_.drops_replies = true;
    change(kv);
    loop_.RunUntilIdle();
    network_.drops_replies = false;
    network_.BreakStreams();
    AwaitReconnect();
  }

  void OverrunTheLog(KeyValueAccessor& kv) {
    for (int i = 0; i < 10; ++i) kv.AsyncPut("ns", "filler", std::string(10 * kKiB, 'x'), nullptr);
    loop_.RunUntilIdle();
  }

  Recorder<v1::KeyValue> seen_;
  const std::shared_ptr<HeldExecutor> executor_ = std::make_shared<HeldExecutor>();
};

TEST_F(SubscriptionsTest, DoneComesAfterTheSnapshotAndBeforeAnyChange) {
  Put("k1");
  std::vector<std::string> at_done;
  Keep(store().Kv().AsyncSubscribePrefix("ns", "k", seen_.callback(),
                                         [&](const absl::Status&) { at_done = seen_.Take(); }));
  Put("k2");
  EXPECT_THAT(at_done, ElementsAre("put k1"));
  EXPECT_THAT(seen_.Take(), ElementsAre("put k2"));
}

TEST_F(SubscriptionsTest, AReconnectBringsEachMissedChangeOnce) {
  Put("k1");
  Follow();
  Put("k2");
  WhileAway([](KeyValueAccessor& kv) {
    kv.AsyncPut("ns", "k3", "v", nullptr);
    kv.AsyncDelete("ns", "k3", nullptr);
  });
  EXPECT_THAT(seen_.Take(), ElementsAre("put k1", "put k2", "put k3", "delete k3"));
}

TEST_F(SubscriptionsTest, AGapIsAnnouncedAndItsDeletionsAreMadeGood) {
  Put("k-gone");
  Put("k-stays");
  Follow();
  seen_.Take();
  WhileAway([&](KeyValueAccessor& kv) {
    kv.AsyncDelete("ns", "k-gone", nullptr);
    kv.AsyncPut("ns", "k-new", "v", nullptr);
    OverrunTheLog(kv);
  });
  EXPECT_THAT(seen_.Take(),
              ElementsAre("gap", "put k-new", "put k-stays", "delete k-gone", "synced"));
}

TEST_F(SubscriptionsTest, AQuietSubscriberHasNoGapAfterARestartWhateverElseChanged) {
  Put("k1");
  Follow();
  OverrunTheLog(NewClient().Kv());
  loop_.Advance(absl::Seconds(1));
  RestartServer();
  Put("k2");
  EXPECT_THAT(seen_.Take(), ElementsAre("put k1", "put k2"));
}

TEST_F(SubscriptionsTest, AChangeThatWasStoredButNeverSentIsAGapAfterARestart) {
  Put("k1");
  Follow();
  storage_.Hold();
  store().Kv().AsyncDelete("ns", "k1", nullptr);
  loop_.RunUntilIdle();
  storage_.StoreSilently();
  RestartServer();
  EXPECT_THAT(seen_.Take(), ElementsAre("put k1", "gap", "delete k1", "synced"));
}

TEST_F(SubscriptionsTest, AStoreThatWentBackIsAGapAndRepeatsNoRevision) {
  storage_.may_go_back = true;
  Put("k-kept");
  const storage::MemoryContents backup = storage_.contents;
  Follow();
  const Revision lost = Put("k-lost");
  const std::optional<v1::Cursor> cursor = seen_.changes().back().cursor;
  seen_.Take();
  CrashServer();
  storage_.contents = backup;
  RestartServer();
  EXPECT_THAT(seen_.Take(), ElementsAre("gap", "put k-kept", "delete k-lost", "synced"));

  EXPECT_GT(Put("k-new"), lost);
  Recorder<v1::KeyValue> late;
  FOLLOW(late, store().Kv().AsyncSubscribePrefix("ns", "k", {cursor}, on_change, done));
  EXPECT_THAT(late.Take(), ElementsAre("gap", "put k-kept", "put k-new", "synced"));
}

TEST_F(SubscriptionsTest, ABulkDeleteOfBigValuesIsNoGapForASubscriberThatKeepsUp) {
  options_.change_log_bytes = 8 * kMiB;
  RestartServer();
  for (int i = 0; i < 40; ++i) Put(absl::StrCat("k", i), std::string(200 * kKiB, 'x'));
  Follow();
  store().Kv().AsyncDeletePrefix("ns", "k", nullptr);
  Put("other");
  EXPECT_THAT(seen_.Take(), testing::Not(testing::Contains("gap")));
  EXPECT_THAT(seen_.view(), IsEmpty());
}

TEST_F(SubscriptionsTest, ChangesAreNotHeldUpByTheSameClientsReplies) {
  Put("big", std::string(kFrameBytes, 'x'));
  Follow();
  int reads_before_the_change = 0;
  store().Kv().AsyncPut("ns", "k", "v", nullptr);
  for (int i = 0; i < 50; ++i) {
    store().Kv().AsyncGet("ns", "big", [&](const auto&) {
      if (seen_.changes().empty()) ++reads_before_the_change;
    });
  }
  loop_.RunUntilIdle();
  EXPECT_LT(reads_before_the_change, 10);
}

TEST_F(SubscriptionsTest, AnotherSubscriptionContinuesFromACursor) {
  Recorder<v1::KeyValue> first;
  FOLLOW(first, store().Kv().AsyncSubscribePrefix("ns", "k", on_change, done));
  Put("k1");
  Put("k2");
  Follow({.resume_from = first.changes().at(0).cursor});
  EXPECT_THAT(seen_.Take(), ElementsAre("put k2"));
}

TEST_F(SubscriptionsTest, ASnapshotThatBreaksOffStartsAgainWithAGap) {
  for (const char* key : {"k1", "k2", "k3"}) Put(key, std::string(kFrameBytes, 'x'));
  const Pending<void> done;
  Keep(store().Kv().AsyncSubscribePrefix("ns", "k", seen_.callback(), done.callback()));
  while (seen_.changes().empty()) loop_.Step();
  network_.BreakStreams();
  const auto deleted = START(bool, NewClient().Kv().AsyncDelete("ns", "k1", done));
  AwaitReconnect();
  EXPECT_OK(done.result());
  EXPECT_THAT(seen_.Take(),
              ElementsAre("put k1", "gap", "put k2", "put k3", "delete k1", "synced"));
}

TEST_F(SubscriptionsTest, AStalledSubscriberCostsBoundedMemoryAndSlowsNobody) {
  Accessors& stalled = NewClient({.name = "sleepy", .executor = executor_});
  Recorder<v1::KeyValue> slow;
  Keep(stalled.Kv().AsyncSubscribePrefix("ns", "k", slow.callback(), nullptr));
  Follow();
  constexpr int kWrites = 2000;
  constexpr size_t kValueBytes = 10 * kKiB;
  for (int i = 0; i < kWrites; ++i) {
    Put(absl::StrCat("k", i % 3), absl::StrCat(i, std::string(kValueBytes, 'x')));
    ASSERT_LE(core().tables().log()->bytes(), options_.change_log_bytes);
  }
  Delete("k0");
  EXPECT_EQ(seen_.changes().size(), kWrites + 1);
  const auto status = Must(CALL(v1::ServerStatus, store().Admin().AsyncGetStatus(done)));
  EXPECT_EQ(status.subscribers(0).client(), "sleepy");
  EXPECT_GT(status.subscribers(0).lag(), kWrites / 2);
  EXPECT_EQ(status.subscribers(1).lag(), 0);

  executor_->RunAll();
  EXPECT_LE(slow.Take().size() * kValueBytes, 4 * kMiB + kValueBytes);
  RunHeldCallbacks();
  EXPECT_THAT(slow.Take(), ElementsAre("gap", "put k1", "put k2", "delete k0", "synced"));
}

TEST_F(SubscriptionsTest, TheSnapshotsCursorIsThereOnRequest) {
  const Revision revision = Put("k");
  Follow({.mark_first_sync = true});
  EXPECT_THAT(seen_.Take(), ElementsAre("put k", "synced"));
  EXPECT_EQ(seen_.changes().back().cursor->revision(), revision + 1);
}

TEST_F(SubscriptionsTest, OneThatTimedOutWithChangesQueuedCanStillBeSilenced) {
  for (int i = 0; i < 10; ++i) {
    Put(absl::StrCat("k", i), std::string(kMiB / 2, 'x'));
  }
  Accessors& slow = NewClient({.executor = executor_});
  const Pending<void> done;
  slow.Kv().AsyncSubscribePrefix("ns", "k", seen_.callback(), done.callback()).Detach();
  loop_.Advance(ClientOptions().timeout);
  CloseClients();
  RunHeldCallbacks();
  EXPECT_THAT(seen_.Take(), IsEmpty());
  EXPECT_FAILS(done.result(), kCancelled);
}

TEST_F(SubscriptionsTest, ABusyClientLeavesRoomForItsExecutorsOtherWork) {
  KeyValueAccessor& kv = NewClient({.executor = executor_}).Kv();
  bool second_ran = false;
  kv.AsyncPut("ns", "k", "1", [&](const auto&) {
    kv.AsyncPut("ns", "k", "2", [&](const auto&) { second_ran = true; });
    loop_.RunUntilIdle();
  });
  loop_.RunUntilIdle();
  executor_->RunAll();
  EXPECT_FALSE(second_ran);
  executor_->RunAll();
  EXPECT_TRUE(second_ran);
}

TEST_F(SubscriptionsTest, CancellingEndsItOnTheServerToo) {
  const Pending<void> early;
  const Pending<void> late;
  store().Kv().AsyncSubscribe("ns", "k", seen_.callback(), early.callback()).Cancel();
  Subscription subscription =
      store().Kv().AsyncSubscribe("ns", "k", seen_.callback(), late.callback());
  loop_.RunUntilIdle();
  EXPECT_FAILS(early.result(), kCancelled);
  EXPECT_OK(late.result());
  EXPECT_EQ(core().admin().stats.subscribers.size(), 1);
  subscription = {};
  Put("k");
  EXPECT_THAT(seen_.Take(), IsEmpty());
  EXPECT_THAT(core().admin().stats.subscribers, IsEmpty());
}

}  // namespace
}  // namespace gcs
