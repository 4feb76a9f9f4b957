#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

constexpr absl::Duration kTerm = absl::Seconds(5);

// A node, a lease and a key, each with the same term, and none of them renewed.
class StallsTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("mortal", kTerm);
    AddNode("holder");
    AddTask("t");
    token_ =
        Must(CALL(v1::TaskLease, store().Tasks().AsyncAddTaskLease("t", "holder", kTerm, done)))
            .token();
    Must(CALL(PutResult, store().Kv().AsyncPut("ns", "k", "v", {.ttl = kTerm}, done)));
  }

  int Survivors() {
    const auto node = Must(CALL(v1::Node, store().Nodes().AsyncGet("mortal", done)));
    return (node.state() == v1::NODE_STATE_ALIVE ? 1 : 0) + (Value("k") == "v" ? 1 : 0) +
           static_cast<int>(Rows("task_leases"));
  }

  void ExpectMostOfTheTermIsLeft() {
    loop_.Advance(kTerm - absl::Seconds(1));
    EXPECT_EQ(Survivors(), 3);
    loop_.Advance(kTerm);
    EXPECT_EQ(Survivors(), 0);
  }

  v1::StorageStatus Storage() {
    return Must(CALL(v1::ServerStatus, store().Admin().AsyncGetStatus(done))).storage();
  }

  uint64_t token_ = 0;
};

TEST_F(StallsTest, TimeInWhichTheServerWasFrozenDoesNotCount) {
  loop_.Freeze(10 * kTerm);
  ExpectMostOfTheTermIsLeft();
}

TEST_F(StallsTest, TimeInWhichTheServerWasDownDoesNotCount) {
  loop_.Advance(kTerm / 2);
  CrashServer();
  loop_.Advance(10 * kTerm);
  RestartServer();
  ExpectMostOfTheTermIsLeft();
}

TEST_F(StallsTest, TimeInWhichACommitHungDoesNotCount) {
  storage_.Hold();
  store().Kv().AsyncPut("ns", "other", "v", nullptr);
  loop_.Advance(4 * kTerm);
  EXPECT_EQ(Storage().problem(), "a commit has been waiting for 20s");
  storage_.Release();
  ExpectMostOfTheTermIsLeft();
  EXPECT_TRUE(Storage().healthy());
}

TEST_F(StallsTest, WithoutItsLeaseTheServerAnswersNoReadsAndCountsNoTime) {
  storage_.lease_is_valid = false;
  const auto read = START(v1::KeyValue, store().Kv().AsyncGet("ns", "k", done));
  EXPECT_OK(CALL(void, store().Nodes().AsyncHeartbeat("holder", done)));
  loop_.Advance(4 * kTerm);
  EXPECT_FALSE(read.done());
  EXPECT_FALSE(Storage().healthy());
  storage_.lease_is_valid = true;
  ExpectMostOfTheTermIsLeft();
  EXPECT_OK(read.result());
}

TEST_F(StallsTest, WithoutItsLeaseTheServerTellsNoNodeThatItIsUnknown) {
  storage_.lease_is_valid = false;
  const auto heartbeat = START(void, store().Nodes().AsyncHeartbeat("of the successor", done));
  loop_.Advance(kTerm);
  EXPECT_FALSE(heartbeat.done());
  storage_.lease_is_valid = true;
  AwaitReconnect();
  EXPECT_FAILS(heartbeat.result(), kNotFound);
}

TEST_F(StallsTest, WritesBackUpWithinALimitAndRenewalsOvertakeThem) {
  storage_.Hold();
  store().Nodes().AsyncUpdateLabels("mortal", {.set = {{"a", "b"}}}, nullptr);
  int stored = 0;
  for (int client = 0; client < 10; ++client) {
    KeyValueAccessor& kv = (client == 9 ? store() : NewClient()).Kv();
    for (int i = 0; i < 20; ++i) {
      kv.AsyncPut("ns", "big", std::string(kMiB / 2, 'x'),
                  [&](const auto& result) { stored += result.ok() ? 1 : 0; });
    }
  }
  EXPECT_OK(CALL(void, store().Nodes().AsyncHeartbeat("mortal", done)));
  EXPECT_OK(CALL(void, store().Tasks().AsyncRenewTaskLease("t", token_, done)));
  EXPECT_OK(CALL(void, store().Kv().AsyncRenew("ns", "k", done)));
  EXPECT_OK(CALL(void, store().Nodes().AsyncReportResources("mortal", {}, done)));
  EXPECT_GE(Storage().pending_bytes(), 64 * kMiB);
  EXPECT_LE(Storage().pending_bytes(), 66 * kMiB);

  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_EQ(stored, 200);
  EXPECT_LE(storage_.largest_batch_bytes, storage::kBatchBytes + 2 * kMiB);
}

TEST_F(StallsTest, ATermDoesNotRunWhileItsGrantWaitsBehindOtherWrites) {
  AddTask("late");
  storage_.Hold();
  KeyValueAccessor& kv = NewClient().Kv();
  for (int i = 0; i < 30'000; ++i) kv.AsyncPut("ns", "filler", "v", nullptr);
  loop_.RunUntilIdle();
  const absl::Duration term = absl::Milliseconds(300);
  const auto lease =
      START(v1::TaskLease, store().Tasks().AsyncAddTaskLease("late", "holder", term, done));
  // No commit is slow enough to count as a stall.
  const absl::Duration start = loop_.Monotonic();
  for (; !lease.done(); loop_.RunUntilIdle()) {
    loop_.Advance(absl::Milliseconds(50));
    storage_.ReleaseOne();
  }
  ASSERT_GT(loop_.Monotonic() - start, 2 * term);
  storage_.Release();
  loop_.Advance(term / 2);
  EXPECT_OK(
      CALL(void, store().Tasks().AsyncRenewTaskLease("late", Must(lease.result()).token(), done)));
}

TEST_F(StallsTest, AFailureForGoodIsReportedWithItsCause) {
  storage_.health = {absl::DataLossError("the disk is gone"), /*failed=*/true};
  loop_.Advance(kTerm);
  EXPECT_FAILS(server_failure_, kDataLoss, "test:: the disk is gone");
}

}  // namespace
}  // namespace gcs
