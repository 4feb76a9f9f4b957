#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class TaskEventsTest : public ClusterTest {
 protected:
  static v1::TaskEvents Attempt(const std::string& task_id, v1::TaskState state) {
    v1::TaskEvents attempt;
    attempt.set_task_id(task_id);
    attempt.add_events()->set_state(state);
    return attempt;
  }
  absl::Status Add(const std::vector<v1::TaskEvents>& attempts) {
    return CALL(void, store().Tasks().AsyncAddEvents(attempts, done));
  }
  TaskEventsPage List(const TaskEventsFilter& filter = {}) {
    return Must(CALL(TaskEventsPage, store().Tasks().AsyncListEvents(filter, {}, done)));
  }
};

TEST_F(TaskEventsTest, ReportsOfOneAttemptMergeInAnyOrder) {
  v1::TaskEvents executor = Attempt("t", v1::TASK_STATE_FINISHED);
  executor.set_node_id("n");
  executor.add_spans()->set_name("run");
  v1::TaskEvents owner = Attempt("t", v1::TASK_STATE_PENDING);
  owner.set_name("f");
  v1::TaskEvents retry = owner;
  retry.set_attempt(1);
  Must(Add({executor}));
  Must(Add({owner, retry}));

  const std::vector<v1::TaskEvents> attempts = List({.task_id = "t"}).items;
  ASSERT_EQ(attempts.size(), 2);
  EXPECT_EQ(attempts[0].state(), v1::TASK_STATE_FINISHED);
  EXPECT_EQ(attempts[0].name() + attempts[0].node_id() + attempts[0].spans(0).name(), "fnrun");
  EXPECT_EQ(attempts[0].events_size(), 2);
  EXPECT_EQ(attempts[1].state(), v1::TASK_STATE_PENDING);
}

TEST_F(TaskEventsTest, APageTokenIsGoodOnlyWithItsOwnFilter) {
  Must(Add({Attempt("t1", v1::TASK_STATE_RUNNING), Attempt("t2", v1::TASK_STATE_RUNNING)}));
  const auto list = [&](const TaskEventsFilter& filter, const PageOptions& page) {
    return CALL(TaskEventsPage, store().Tasks().AsyncListEvents(filter, page, done));
  };
  const PageOptions second{.token = Must(list({}, {.limit = 1})).next_token};
  EXPECT_EQ(Must(list({}, second)).items.size(), 1);
  EXPECT_TRUE(absl::IsInvalidArgument(list({.name = "f"}, second).status()));
}

TEST_F(TaskEventsTest, EachFilterNarrowsTheListing) {
  v1::TaskEvents marked = Attempt("t1", v1::TASK_STATE_FAILED);
  marked.set_job_id("j");
  marked.set_actor_id("a");
  marked.set_node_id("n");
  marked.set_name("f");
  Must(Add({marked, Attempt("t10", v1::TASK_STATE_RUNNING)}));
  for (const TaskEventsFilter& filter :
       std::vector<TaskEventsFilter>{{.task_id = "t1"},
                                     {.job_id = "j"},
                                     {.actor_id = "a"},
                                     {.node_id = "n"},
                                     {.name = "f"},
                                     {.state = v1::TASK_STATE_FAILED},
                                     {.task_id = "t1", .job_id = "j"}}) {
    EXPECT_THAT(Ids(List(filter).items), ElementsAre("t1"));
  }
  EXPECT_THAT(List({.task_id = "t10", .job_id = "j"}).items, IsEmpty());
}

TEST_F(TaskEventsTest, OnlyTheNewestSpansAreKeptAndTheRestCounted) {
  v1::TaskEvents attempt = Attempt("t", v1::TASK_STATE_RUNNING);
  for (int i = 0; i < 1005; ++i) attempt.add_spans()->set_start_time_ns(i);
  Must(Add({attempt}));
  const v1::TaskEvents kept = List().items.at(0);
  EXPECT_EQ(kept.spans(0).start_time_ns(), 5);
  EXPECT_EQ(kept.dropped(), 5);
}

TEST_F(TaskEventsTest, EndedAttemptsAreDroppedFirstAlsoWhileStorageStandsStill) {
  options_.task_events.rows = 2;
  RestartServer();
  storage_.Hold();
  v1::Task held;
  held.set_id("held");
  store().Tasks().AsyncAdd(held, nullptr);
  Must(Add({Attempt("a", v1::TASK_STATE_RUNNING)}));
  Must(Add({Attempt("b", v1::TASK_STATE_FINISHED)}));
  Must(Add({Attempt("c", v1::TASK_STATE_RUNNING)}));
  EXPECT_THAT(Ids(List().items), ElementsAre("a", "c"));
  Must(Add({Attempt("d", v1::TASK_STATE_RUNNING)}));
  EXPECT_THAT(Ids(List().items), ElementsAre("c", "d"));
  EXPECT_EQ(List().evicted, 2);
}

TEST_F(TaskEventsTest, ABatchWithABadEntryAddsNothing) {
  EXPECT_FAILS(Add({Attempt("t", v1::TASK_STATE_RUNNING), Attempt("", v1::TASK_STATE_RUNNING)}),
               kInvalidArgument, "task id is empty");
  EXPECT_THAT(List().items, IsEmpty());
}

}  // namespace
}  // namespace gcs
