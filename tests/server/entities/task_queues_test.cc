#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using Claimed = std::vector<ClaimedTask>;

class TaskQueuesTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("n");
  }

  void Add(const std::string& id, int priority = 0, const std::string& queue = "",
           const std::string& job_id = "") {
    v1::Task task;
    task.set_id(id);
    task.set_priority(priority);
    task.set_queue(queue);
    task.set_job_id(job_id);
    Must(CALL(Revision, store().Tasks().AsyncAdd(task, done)));
  }

  static std::vector<std::string> IdsOf(const Claimed& claimed) {
    std::vector<std::string> ids;
    for (const ClaimedTask& one : claimed) ids.push_back(one.task.id());
    return ids;
  }

  Claimed ClaimNow(ClaimOptions options = {"n"}) {
    options.wait = absl::ZeroDuration();
    return Must(CALL(Claimed, store().Tasks().AsyncClaim(options, done)));
  }

  v1::Task Get(const std::string& id) {
    return Must(CALL(v1::Task, store().Tasks().AsyncGet(id, done)));
  }
};

TEST_F(TaskQueuesTest, TasksComeByPriorityAndThenByAgeAlsoAfterARestart) {
  Add("z-old");
  Add("lowest", INT32_MIN);
  Add("a-new");
  Add("low", -1);
  Add("highest", INT32_MAX);
  Add("high", 1);
  const Claimed first = ClaimNow({.node_id = "n", .limit = 3});
  EXPECT_THAT(IdsOf(first), ElementsAre("highest", "high", "z-old"));
  EXPECT_EQ(first[0].task.state(), v1::TASK_STATE_RUNNING);
  Must(CALL(void, store().Tasks().AsyncReleaseTaskLease("z-old", first[2].lease_token, done)));
  RestartServer();
  EXPECT_THAT(IdsOf(ClaimNow({.node_id = "n", .limit = 100})),
              ElementsAre("z-old", "a-new", "low", "lowest"));
  EXPECT_THAT(ClaimNow(), IsEmpty());
}

TEST_F(TaskQueuesTest, AClaimTakesOnlyFromItsNamespaceQueueAndJob) {
  AddJob("j");
  Add("plain");
  Add("images", 0, "images");
  Add("job's", 0, "", "j");
  Add("both", 0, "images", "j");
  EXPECT_THAT(ClaimNow({.node_id = "n", .name_space = "other"}), IsEmpty());
  EXPECT_THAT(ClaimNow({.node_id = "n", .queue = "image"}), IsEmpty());
  EXPECT_THAT(IdsOf(ClaimNow({.node_id = "n", .queue = "images", .job_id = "j", .limit = 9})),
              ElementsAre("both"));
  EXPECT_THAT(IdsOf(ClaimNow({.node_id = "n", .limit = 9})), ElementsAre("plain", "job's"));
}

TEST_F(TaskQueuesTest, EachNewTaskGoesToTheClaimThatHasWaitedLongest) {
  std::vector<Pending<Claimed>> waiting;
  for (Accessors* worker : {&NewClient(), &store(), &NewClient()})
    waiting.push_back(START(Claimed, worker->Tasks().AsyncClaim({"n"}, done)));
  loop_.Advance(absl::Seconds(5));
  Add("elsewhere", 0, "images");
  for (const std::string id : {"0", "1"}) {
    EXPECT_FALSE(waiting[std::stoi(id)].done());
    Add(id);
    const Claimed claimed = Must(Finish(waiting[std::stoi(id)]));
    EXPECT_THAT(IdsOf(claimed), ElementsAre(id));
  }
  RestartServer();
  loop_.Advance(absl::Seconds(2));
  EXPECT_FALSE(waiting[2].done());
  Add("2");
  EXPECT_THAT(IdsOf(Must(Finish(waiting[2]))), ElementsAre("2"));
}

TEST_F(TaskQueuesTest, AWaitOutlastsTheTimeoutAndEndsAtItsTime) {
  const auto brief =
      START(Claimed, store().Tasks().AsyncClaim({.node_id = "n", .wait = absl::Seconds(95)}, done));
  loop_.Advance(absl::Milliseconds(94'999));
  EXPECT_FALSE(brief.done());
  loop_.Advance(absl::Milliseconds(1));
  EXPECT_THAT(Must(brief.result()), IsEmpty());

  const auto late =
      START(Claimed, store().Tasks().AsyncClaim({.node_id = "n", .term = absl::Seconds(1)}, done));
  loop_.Advance(absl::Seconds(8));
  Add("t");
  EXPECT_TRUE(Must(Finish(late)).at(0).term.IsHeld());
}

TEST_F(TaskQueuesTest, AClaimWhoseReplyWasLostYieldsTheSameTasks) {
  Add("a");
  Add("b");
  network_.drops_replies = true;
  const auto claim = START(Claimed, store().Tasks().AsyncClaim({"n"}, done));
  network_.drops_replies = false;
  RestartServer();
  EXPECT_THAT(IdsOf(Must(Finish(claim))), ElementsAre("a"));
  EXPECT_EQ(Get("b").state(), v1::TASK_STATE_PENDING);
}

TEST_F(TaskQueuesTest, TheLeaseIsRenewedForAsLongAsItsTermIsKept) {
  Add("t");
  Claimed claimed = ClaimNow({.node_id = "n", .term = absl::Seconds(1)});
  loop_.Advance(absl::Seconds(20));
  EXPECT_TRUE(claimed.at(0).term.IsHeld());
  EXPECT_EQ(Get("t").state(), v1::TASK_STATE_RUNNING);
  claimed.clear();
  loop_.Advance(absl::Milliseconds(1100));
  EXPECT_EQ(Get("t").state(), v1::TASK_STATE_PENDING);
  EXPECT_EQ(Get("t").expired_leases(), 1);
}

TEST_F(TaskQueuesTest, ATaskFailsPastItsLimitOfLeasesThatExpiredOrLostTheirNode) {
  Add("t");
  const uint64_t token = ClaimNow().at(0).lease_token;
  Must(CALL(void, store().Tasks().AsyncReleaseTaskLease("t", token, done)));
  for (int expired = 0; expired < 10; ++expired) {
    ASSERT_EQ(ClaimNow({.node_id = "n", .term = absl::Seconds(1)}).size(), 1);
    loop_.Advance(absl::Milliseconds(1100));
  }
  ASSERT_EQ(ClaimNow().size(), 1);
  KillNode("n");
  EXPECT_EQ(Get("t").state(), v1::TASK_STATE_FAILED);
  EXPECT_EQ(Get("t").error(), "11 of its leases have expired, the last on node 'n'");
  Must(CALL(Revision, store().Tasks().AttemptTaskReconstruction("t", 1, done)));
  EXPECT_EQ(Get("t").expired_leases(), 0);
}

TEST_F(TaskQueuesTest, ATaskThatWasNeverClaimedHasNoLimit) {
  Add("t");
  for (int expired = 0; expired < 12; ++expired) {
    Must(CALL(v1::TaskLease, store().Tasks().AsyncAddTaskLease("t", "n", absl::Seconds(1), done)));
    loop_.Advance(absl::Milliseconds(1100));
  }
  EXPECT_EQ(Get("t").state(), v1::TASK_STATE_PENDING);
  EXPECT_EQ(Get("t").expired_leases(), 12);
}

TEST_F(TaskQueuesTest, AWaitingClaimThatCanTakeNothingPassesTheTaskOn) {
  AddNode("drained");
  const auto refused = START(Claimed, store().Tasks().AsyncClaim({"drained"}, done));
  const auto next = START(Claimed, store().Tasks().AsyncClaim({"n"}, done));
  Must(CALL(Revision, store().Nodes().AsyncDrain("drained", {}, done)));
  Add("t");
  EXPECT_FAILS(Finish(refused), kFailedPrecondition, "draining");
  EXPECT_THAT(IdsOf(Must(Finish(next))), ElementsAre("t"));

  Must(CALL(Revision, store().Nodes().AsyncUndrain("drained", 0, done)));
  Add("u");
  EXPECT_THAT(IdsOf(ClaimNow({"drained"})), ElementsAre("u"));
}

TEST_F(TaskQueuesTest, ABadClaimIsNamed) {
  const auto claim = [&](ClaimOptions options) {
    return CALL(Claimed, store().Tasks().AsyncClaim(options, done));
  };
  EXPECT_FAILS(claim({"absent"}), kNotFound, "node 'absent'");
  EXPECT_FAILS(claim({.node_id = "n", .job_id = "absent"}), kNotFound, "job 'absent'");
  EXPECT_FAILS(claim({.node_id = "n", .limit = 101}), kInvalidArgument, "up to 100");
  EXPECT_FAILS(claim({.node_id = "n", .term = absl::Milliseconds(1)}), kInvalidArgument, "term");
}

}  // namespace
}  // namespace gcs
