#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

constexpr auto kPending = v1::TASK_STATE_PENDING;
constexpr auto kRunning = v1::TASK_STATE_RUNNING;
constexpr auto kFinished = v1::TASK_STATE_FINISHED;
constexpr auto kFailed = v1::TASK_STATE_FAILED;
constexpr auto kCancelled = v1::TASK_STATE_CANCELLED;
constexpr absl::Duration kTerm = absl::Seconds(5);

class TasksTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("a");
    AddNode("b");
    AddTask("t");
  }

  TaskInfoAccessor& tasks() { return store().Tasks(); }
  v1::Task Get(const std::string& id = "t") {
    return Must(CALL(v1::Task, tasks().AsyncGet(id, done)));
  }
  absl::StatusOr<Revision> Update(const TaskUpdate& update, const std::string& id = "t") {
    return CALL(Revision, tasks().AsyncUpdate(id, update, done));
  }
  absl::StatusOr<v1::TaskLease> Lease(const std::string& node, const std::string& id = "t") {
    return CALL(v1::TaskLease, tasks().AsyncAddTaskLease(id, node, kTerm, done));
  }
  absl::Status Renew(uint64_t token) {
    return CALL(void, tasks().AsyncRenewTaskLease("t", token, done));
  }
  std::vector<std::string> List(const TaskFilter& filter) {
    return Ids(Must(CALL(Page<v1::Task>, tasks().AsyncList(filter, {}, done))).items);
  }
};

TEST_F(TasksTest, ANewTaskIsPendingWhateverItClaims) {
  v1::Task task;
  task.set_id("new");
  task.set_payload("work");
  task.set_state(kFinished);
  task.set_result("forged");
  task.set_node_id("a");
  const Revision revision = Must(CALL(Revision, tasks().AsyncAdd(task, done)));
  EXPECT_EQ(Get("new").ShortDebugString(),
            absl::StrCat("id: \"new\" revision: ", revision,
                         " payload: \"work\" state: TASK_STATE_PENDING add_time_ms: 1800000000000"
                         " add_revision: ",
                         revision));
  EXPECT_FAILS(CALL(Revision, tasks().AsyncAdd(task, done)), kAlreadyExists, "task 'new'");
}

TEST_F(TasksTest, FieldsThatTheServerDoesNotKnowAreNotStored) {
  v1::Task task;
  task.set_id("new");
  v1::Task::GetReflection()->MutableUnknownFields(&task)->AddVarint(99, 1);
  Must(CALL(Revision, tasks().AsyncAdd(task, done)));
  const v1::Task stored = Get("new");
  EXPECT_TRUE(v1::Task::GetReflection()->GetUnknownFields(stored).empty());
}

TEST_F(TasksTest, ATaskAtTheSizeLimitCanStillRunAndEnd) {
  std::string payload(kMaxRecordBytes, 'p');
  while (!Update({.payload = payload}).ok()) payload.pop_back();
  EXPECT_OK(Update({.state = kFinished, .lease_token = Must(Lease("a")).token()}));
}

TEST_F(TasksTest, OnlyTheMovesOfTheDiagramAreAllowed) {
  for (const auto from : {kPending, kRunning, kFinished, kFailed, kCancelled}) {
    for (const auto to : {kPending, kRunning, kFinished, kFailed, kCancelled}) {
      const std::string id = absl::StrCat(from, ">", to);
      AddTask(id);
      if (from != kPending) Must(Update({.state = kRunning}, id));
      Must(Update({.state = from}, id));
      const bool allowed = from == kRunning || (from == kPending && to != kFinished);
      EXPECT_EQ(Update({.state = to}, id).status().code(),
                allowed ? Code::kOk : Code::kFailedPrecondition)
          << id;
      EXPECT_EQ(Get(id).state(), allowed ? to : from) << id;
    }
  }
  EXPECT_FAILS(Update({.state = kFinished}), kFailedPrecondition, "from PENDING to FINISHED");
}

TEST_F(TasksTest, AnUpdateCanBeConditional) {
  const Revision revision = Get().revision();
  EXPECT_OK(Update({.payload = "first", .if_revision = revision}));
  EXPECT_FAILS(Update({.payload = "second", .if_revision = revision}), kAborted);
  EXPECT_EQ(Get().payload(), "first");
}

TEST_F(TasksTest, ListsByJobNodeAndState) {
  AddJob("j");
  for (const char* id : {"j1", "j2", "j3"}) AddTask(id, "j");
  Must(Lease("a", "j1"));
  Must(Lease("a", "t"));
  Must(Update({.state = kRunning, .node_id = "b"}, "j2"));
  EXPECT_THAT(List({}), ElementsAre("j1", "j2", "j3", "t"));
  EXPECT_THAT(List({.job_id = "j"}), ElementsAre("j1", "j2", "j3"));
  EXPECT_THAT(List({.node_id = "a"}), ElementsAre("j1", "t"));
  EXPECT_THAT(List({.state = kPending}), ElementsAre("j3"));
  EXPECT_THAT(List({.job_id = "j", .node_id = "a", .state = kRunning}), ElementsAre("j1"));
}

TEST_F(TasksTest, DeletingABatchTakesTheLeasesTooOrNothing) {
  AddTask("u");
  const uint64_t token = Must(Lease("a")).token();
  EXPECT_FAILS(CALL(uint64_t, tasks().AsyncDelete({"t", "u"}, {0, 1}, done)), kAborted, "'u'");
  EXPECT_OK(Renew(token));
  EXPECT_EQ(Must(CALL(uint64_t, tasks().AsyncDelete({"t", "unknown", "u"}, done))), 2);
  EXPECT_FAILS(Renew(token), kFailedPrecondition);
  loop_.Advance(2 * kTerm);
  EXPECT_THAT(List({}), IsEmpty());
}

TEST_F(TasksTest, ASubscriptionMayComeBeforeItsTaskAndEndsWithUnsubscribe) {
  Recorder<v1::Task> one;
  Recorder<v1::Task> all;
  FOLLOW(one, tasks().AsyncSubscribe("later", on_change, done));
  FOLLOW(all, tasks().AsyncSubscribeAll(on_change, done));
  AddTask("later");
  EXPECT_OK(CALL(void, tasks().AsyncUnsubscribe("later", done)));
  Must(Update({.state = kRunning}, "later"));
  EXPECT_THAT(one.Take(), ElementsAre("put later"));
  EXPECT_THAT(all.Take(), ElementsAre("put t", "put later", "put later"));
}

TEST_F(TasksTest, ALeaseIsExclusiveAndGuardsItsTask) {
  const v1::TaskLease lease = Must(Lease("a"));
  EXPECT_EQ(Get().state(), kRunning);
  EXPECT_EQ(lease.token(), Get().revision());
  EXPECT_EQ(Must(CALL(v1::TaskLease, tasks().AsyncGetTaskLease("t", done))).node_id(), "a");
  EXPECT_FAILS(Lease("b"), kAlreadyExists, "leased to node 'a'");
  EXPECT_FAILS(Update({.state = kFinished}), kFailedPrecondition, "pass the lease's token");

  EXPECT_OK(Update({.state = kFinished, .lease_token = lease.token(), .result = "42"}));
  EXPECT_EQ(Get().result(), "42");
  EXPECT_EQ(Get().node_id(), "a");
  EXPECT_FAILS(CALL(v1::TaskLease, tasks().AsyncGetTaskLease("t", done)), kNotFound);
  EXPECT_FAILS(Lease("b"), kFailedPrecondition, "is FINISHED");
}

TEST_F(TasksTest, AnExpiredLeaseGivesWayToAHigherTokenAndTheOldOneIsRefused) {
  Recorder<v1::TaskLease> seen;
  FOLLOW(seen, tasks().AsyncSubscribeTaskLease("t", on_change, done));
  const uint64_t old_token = Must(Lease("a")).token();
  loop_.Advance(kTerm / 2);
  EXPECT_OK(Renew(old_token));
  loop_.Advance(kTerm - absl::Milliseconds(1));
  EXPECT_EQ(Get().state(), kRunning);
  loop_.Advance(absl::Milliseconds(1));
  EXPECT_EQ(Get().state(), kPending);
  EXPECT_FAILS(Renew(old_token), kFailedPrecondition, "it has none");

  RestartServer();
  const uint64_t token = Must(Lease("b")).token();
  EXPECT_GT(token, old_token);
  EXPECT_FAILS(Update({.state = kFinished, .lease_token = old_token}), kFailedPrecondition,
               absl::StrCat("token ", token, " does"));
  EXPECT_FAILS(CALL(void, tasks().AsyncReleaseTaskLease("t", old_token, done)),
               kFailedPrecondition);
  EXPECT_OK(CALL(void, tasks().AsyncReleaseTaskLease("t", token, done)));
  EXPECT_EQ(Get().state(), kPending);
  EXPECT_THAT(seen.Take(), ElementsAre("put t", "delete t", "put t", "delete t"));
}

TEST_F(TasksTest, CancellingNeedsNoTokenAndRevokesTheLease) {
  const uint64_t token = Must(Lease("a")).token();
  EXPECT_OK(Update({.state = kCancelled}));
  EXPECT_FAILS(Renew(token), kFailedPrecondition);
  EXPECT_FAILS(CALL(Revision, tasks().AttemptTaskReconstruction("t", 1, done)),
               kFailedPrecondition);
}

TEST_F(TasksTest, ADeadNodesTasksArePendingAgainAndAFinishedJobsAreCancelled) {
  AddJob("j");
  for (const char* id : {"unleased", "ended", "waiting"}) AddTask(id, "j");
  Must(Lease("a"));
  Must(Update({.state = kRunning, .node_id = "a"}, "unleased"));
  Must(Update({.state = kFailed, .lease_token = Must(Lease("a", "ended")).token()}, "ended"));
  KillNode("a");
  EXPECT_THAT(List({.state = kPending}), ElementsAre("t", "unleased", "waiting"));
  EXPECT_FAILS(Lease("a"), kFailedPrecondition, "node 'a' is dead");
  FinishJob("j");
  EXPECT_THAT(List({.state = kCancelled}), ElementsAre("unleased", "waiting"));
  EXPECT_EQ(Get("ended").state(), kFailed);
}

TEST_F(TasksTest, ExactlyOneOfManyRacersWinsEachAttempt) {
  std::vector<Accessors*> racers(10);
  for (Accessors*& racer : racers) racer = &NewClient();
  for (uint64_t attempt = 1; attempt <= 3; ++attempt) {
    const uint64_t token = Must(Lease("a")).token();
    Must(Update({.lease_token = token, .result = "partial"}));
    std::map<Code, int> outcomes;
    for (Accessors* racer : racers) {
      racer->Tasks().AttemptTaskReconstruction(
          "t", attempt, [&](const auto& result) { ++outcomes[result.status().code()]; });
    }
    loop_.RunUntilIdle();
    EXPECT_EQ(outcomes, (std::map<Code, int>{{Code::kOk, 1}, {Code::kAlreadyExists, 9}}));
    EXPECT_EQ(Get().attempt(), attempt);
    EXPECT_EQ(Get().result(), "");
    EXPECT_FAILS(Renew(token), kFailedPrecondition);
  }
  EXPECT_FAILS(CALL(Revision, tasks().AttemptTaskReconstruction("t", 5, done)), kFailedPrecondition,
               "is 4, not 5");
}

}  // namespace
}  // namespace gcs
