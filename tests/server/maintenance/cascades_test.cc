#include "accessors/actor_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/object_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

constexpr int kEach = 1500;

// A node that holds far more than one transaction can clean up.
class CascadesTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("n");
    AddNode("other");
    for (int i = 0; i < kEach; ++i) {
      const std::string id = absl::StrCat(i);
      v1::Task task;
      task.set_id(id);
      store().Tasks().AsyncAdd(task, nullptr);
      store().Tasks().AsyncAddTaskLease(id, "n", absl::Hours(1), nullptr);
      store().Kv().AsyncPut("ns", id, "v", {.node_id = "n"}, nullptr);
      store().Objects().AsyncAddLocation(id, "n", nullptr);
      v1::Actor actor;
      actor.set_id(id);
      actor.set_detached(true);
      actor.set_max_restarts(5);
      actor.set_state(v1::ACTOR_STATE_ALIVE);
      actor.mutable_address()->set_node_id("n");
      store().Actors().AsyncRegister(actor, nullptr);
    }
    loop_.RunUntilIdle();
  }

  // Stores the death, and holds back what follows.
  void KillNodeAndHold() {
    storage_.Hold();
    const auto death = START(Revision, store().Nodes().AsyncUnregister("n", done));
    storage_.ReleaseOne();
    Must(Finish(death));
  }
};

TEST_F(CascadesTest, WhatTheDeadNodeHeldIsVoidBeforeTheCleanUpReachesIt) {
  const uint64_t token =
      Must(CALL(v1::TaskLease, store().Tasks().AsyncGetTaskLease("999", done))).token();
  KillNodeAndHold();
  ASSERT_EQ(Rows("task_leases") + Rows("keys") + Rows("objects"), 3 * kEach);

  EXPECT_FAILS(CALL(void, store().Tasks().AsyncRenewTaskLease("999", token, done)),
               kFailedPrecondition);
  EXPECT_FAILS(CALL(Revision, store().Tasks().AsyncUpdate("999", {.lease_token = token}, done)),
               kFailedPrecondition);
  EXPECT_EQ(Value("999"), "absent");
  EXPECT_THAT(Must(CALL(Page<v1::KeyValue>, store().Kv().AsyncList("ns", "", {}, done))).items,
              IsEmpty());
  EXPECT_FAILS(CALL(v1::ObjectLocations, store().Objects().AsyncGetLocations("999", done)),
               kNotFound);

  const auto lease =
      START(v1::TaskLease, store().Tasks().AsyncAddTaskLease("999", "other", absl::Hours(1), done));
  const auto put = START(PutResult, store().Kv().AsyncPutIfAbsent("ns", "999", "mine", done));
  const auto deleted = START(uint64_t, store().Kv().AsyncDeletePrefix("ns", "1", done));
  storage_.Release();
  EXPECT_OK(Finish(lease));
  EXPECT_OK(Finish(put));
  EXPECT_EQ(Must(Finish(deleted)), 0);
  EXPECT_EQ(Rows("task_leases"), 1);
  EXPECT_EQ(Value("999"), "mine");
}

TEST_F(CascadesTest, TheCleanUpResumesAfterCrashesAndDoesEachThingOnce) {
  KillNodeAndHold();
  int crashes = 0;
  for (; storage_.waiting() > 0; ++crashes) {
    storage_.ReleaseOne();
    CrashServer();
    storage_.hold_from_the_start = true;
    Must(StartServer());
  }
  EXPECT_GT(crashes, 10);
  AwaitReconnect();

  for (const char* table : {"cleanups", "task_leases", "keys", "objects"})
    EXPECT_EQ(Rows(table), 0);
  const PageOptions all{.limit = 10'000};
  const auto tasks = Must(CALL(
      Page<v1::Task>, store().Tasks().AsyncList({.state = v1::TASK_STATE_PENDING}, all, done)));
  EXPECT_EQ(tasks.items.size(), kEach);
  const auto actors = Must(CALL(Page<v1::Actor>, store().Actors().AsyncList({}, all, done)));
  ASSERT_EQ(actors.items.size(), kEach);
  for (const v1::Actor& actor : actors.items) ASSERT_EQ(actor.num_restarts(), 1);
}

}  // namespace
}  // namespace gcs
