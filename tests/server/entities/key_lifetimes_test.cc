#include "accessors/channel_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class KeyLifetimesTest : public ClusterTest {
 protected:
  KeySession Open() {
    return Must(CALL(KeySession, store().Kv().AsyncOpenSession("ns", absl::Seconds(1), done)));
  }
  absl::StatusOr<PutResult> PutWith(const std::string& key, PutOptions options) {
    return CALL(PutResult, store().Kv().AsyncPut("ns", key, "v", options, done));
  }
  v1::Fence FenceOf(const std::string& key) {
    v1::Fence fence;
    fence.set_namespace_("ns");
    fence.set_key(key);
    fence.set_create_revision(Put(key));
    return fence;
  }
};

TEST_F(KeyLifetimesTest, ASessionsKeysLiveWhileItIsRenewedAndThenAllGo) {
  KeySession session = Open();
  for (int i = 0; i < 300; ++i) Must(PutWith(absl::StrCat(i), {.session_id = session.id}));
  Put("0");  // Which takes it out of the session.
  RestartServer();
  loop_.Advance(absl::Seconds(20));
  EXPECT_EQ(Rows("keys"), 300);
  session.term = Term();
  loop_.Advance(absl::Milliseconds(1100));
  EXPECT_EQ(Rows("keys"), 1);
  EXPECT_EQ(Rows("key_sessions"), 0);
  EXPECT_FAILS(PutWith("late", {.session_id = session.id}), kNotFound, "session");
}

TEST_F(KeyLifetimesTest, ClosingASessionDeletesItsKeysAtOneInstantAlsoThroughACrash) {
  const KeySession session = Open();
  for (int i = 0; i < 600; ++i) Must(PutWith(absl::StrCat(i), {.session_id = session.id}));
  storage_.Hold();
  store().Kv().AsyncCloseSession(session.id, nullptr);
  const auto listed = START(Page<v1::KeyValue>, store().Kv().AsyncList("ns", "", {}, done));
  EXPECT_EQ(session.term.state(), TermState::kEnded);
  storage_.ReleaseOne();
  RestartServer();
  EXPECT_THAT(Must(Finish(listed)).items, IsEmpty());
  EXPECT_EQ(Rows("keys") + Rows("key_sessions"), 0);
  EXPECT_OK(CALL(void, store().Kv().AsyncCloseSession(session.id, done)));
}

TEST_F(KeyLifetimesTest, ASwapKeepsTheTimeToLiveOnlyOnRequest) {
  for (const char* key : {"kept", "dropped"}) Must(PutWith(key, {.ttl = absl::Seconds(1)}));
  Must(CALL(PutResult, store().Kv().AsyncCompareAndSwap("ns", "kept", "v", "w",
                                                        {.keep_lifetime = true}, done)));
  Must(CALL(PutResult, store().Kv().AsyncCompareAndSwap("ns", "dropped", "v", "w", done)));
  Must(PutWith("new", {.ttl = absl::Seconds(1), .keep_lifetime = true}));
  EXPECT_EQ(Value("kept"), "w");
  loop_.Advance(absl::Milliseconds(1100));
  EXPECT_EQ(Value("kept"), "absent");
  EXPECT_EQ(Value("new"), "absent");
  EXPECT_EQ(Value("dropped"), "w");
}

TEST_F(KeyLifetimesTest, AFenceStopsEveryKindOfWriteAndNoRead) {
  const auto fenced = store().WithFence(FenceOf("leader"));
  const auto write_all = [&](const std::string& id) {
    v1::Task task;
    task.set_id(id);
    v1::Job job;
    job.set_id(id);
    return std::vector{
        CALL(PutResult, fenced->Kv().AsyncPut("ns", id, "v", done)).status(),
        CALL(PutResult,
             fenced->Kv().AsyncPut("ns", id + "-large", std::string(2 * kMiB, 'v'), done))
            .status(),
        CALL(Revision, fenced->WithTimeout(absl::Hours(1))->Tasks().AsyncAdd(task, done)).status(),
        CALL(Revision, fenced->Jobs().AsyncAdd(job, done)).status(),
        CALL(void, fenced->Channels().AsyncPublish("c", id, done))};
  };
  Put("leader", "changed");
  for (const absl::Status& status : write_all("held")) EXPECT_OK(status);
  Delete("leader");
  Put("leader");
  for (const absl::Status& status : write_all("lost"))
    EXPECT_FAILS(status, kFailedPrecondition, "the fence no longer holds");
  EXPECT_EQ(Rows("tasks") + Rows("jobs") + Rows("keys"), 5);
  EXPECT_OK(CALL(v1::Task, fenced->Tasks().AsyncGet("held", done)));
}

TEST_F(KeyLifetimesTest, AFenceThatFallsWhileAClaimWaitsStopsThat) {
  AddNode("n");
  const auto fenced = store().WithFence(FenceOf("leader"));
  const auto claim = START(std::vector<ClaimedTask>, fenced->Tasks().AsyncClaim({"n"}, done));
  Delete("leader");
  AddTask("t");
  EXPECT_FAILS(Finish(claim), kFailedPrecondition, "fence");
}

}  // namespace
}  // namespace gcs
