#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "server/app/core.h"
#include "server/schema/bookkeeping.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

// A store that has no room for another key.
class QuotaTest : public ClusterTest {
 protected:
  void SetUp() override {
    options_.memory_quota = 100 * kKiB;
    ClusterTest::SetUp();
    AddNode("n");
    AddTask("t");
    Put("big", std::string(50 * kKiB, 'x'));
    for (int i = 0; i < 1000 && TryPut(absl::StrCat("filler", i), "v").ok(); ++i) {
    }
  }

  absl::Status TryPut(const std::string& key, const std::string& value) {
    return CALL(PutResult, store().Kv().AsyncPut("ns", key, value, done)).status();
  }
};

TEST_F(QuotaTest, WhatAddsIsRefusedUntilSomethingIsDeleted) {
  EXPECT_FAILS(TryPut("new", std::string(200, 'x')), kResourceExhausted, "memory quota of 102400");
  EXPECT_FAILS(TryPut("filler0", std::string(8 * kKiB, 'x')), kResourceExhausted);
  EXPECT_FAILS(TryPut("large", std::string(2 * kMiB, 'x')), kResourceExhausted);
  EXPECT_EQ(Rows("chunks"), 0);
  EXPECT_EQ(Value("filler0"), "v");
  Delete("big");
  EXPECT_OK(TryPut("new", std::string(200, 'x')));
}

TEST_F(QuotaTest, WorkCanStillBeFinishedAndThingsEnded) {
  const auto lease =
      Must(CALL(v1::TaskLease, store().Tasks().AsyncAddTaskLease("t", "n", absl::Hours(1), done)));
  const TaskUpdate finish{
      .state = v1::TASK_STATE_FINISHED, .lease_token = lease.token(), .result = "result"};
  EXPECT_OK(CALL(Revision, store().Tasks().AsyncUpdate("t", finish, done)));
  KillNode("n");
  EXPECT_OK(CALL(uint64_t, store().Kv().AsyncDeletePrefix("ns", "", done)));
}

TEST_F(QuotaTest, SmallGrowthEndsATenthAboveTheQuota) {
  for (int i = 0; i < 100; ++i)
    TryPut(absl::StrCat("filler", i), std::string(kKiB, 'x')).IgnoreError();
  const auto status = Must(CALL(v1::ServerStatus, store().Admin().AsyncGetStatus(done)));
  EXPECT_NEAR(status.memory_used(), 110 * kKiB, 2 * kKiB);
}

TEST_F(QuotaTest, ACallOfRayWaitsForRoom) {
  const auto write = [](control::Context& context) {
    context.txn.PutBytes(control::kSettings, "k", std::string(8 * kKiB, 'x'));
    return absl::OkStatus();
  };
  control::RuleRunner& runner = core().env().runner;
  const auto call = START(void, runner.Submit({v1::METHOD_KIND_WRITE, write, done,
                                               Must(runner.Admit(v1::METHOD_KIND_WRITE, 0))}));
  loop_.Advance(absl::Seconds(5));
  EXPECT_FALSE(call.done());
  Delete("big");
  loop_.Advance(absl::Seconds(1));
  EXPECT_OK(call.result());
}

}  // namespace
}  // namespace gcs
