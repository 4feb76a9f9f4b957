#include "accessors/job_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using JobsTest = ClusterTest;

TEST_F(JobsTest, IdsCountUpAcrossARestart) {
  const auto next = [&] { return Must(CALL(std::string, store().Jobs().AsyncGetNextId(done))); };
  EXPECT_EQ(next(), std::string("\1\0\0\0", 4));
  RestartServer();
  EXPECT_EQ(next(), std::string("\2\0\0\0", 4));
}

TEST_F(JobsTest, AJobFinishesOnceWhenMarkedOrWithItsDriversNode) {
  JobInfoAccessor& jobs = store().Jobs();
  Recorder<v1::Job> seen;
  FOLLOW(seen, jobs.AsyncSubscribeAll(on_change, done));
  AddNode("n");
  AddJob("driven", "n");
  AddJob("marked");
  AddJob("running");
  EXPECT_FAILS(CALL(Revision, jobs.AsyncMarkFinished("marked", {.if_revision = 1}, done)),
               kAborted);
  const Revision end = Must(CALL(Revision, jobs.AsyncMarkFinished("marked", {"done"}, done)));
  EXPECT_EQ(Must(CALL(Revision, jobs.AsyncMarkFinished("marked", {"again"}, done))), end);
  KillNode("n");

  EXPECT_EQ(Must(CALL(v1::Job, jobs.AsyncGet("marked", done))).end_message(), "done");
  EXPECT_EQ(seen.view().at("driven").end_message(), "its driver's node 'n' died");
  EXPECT_EQ(seen.view().at("marked").end_reason(), v1::JOB_END_REASON_MARKED);
  EXPECT_EQ(seen.view().at("driven").end_reason(), v1::JOB_END_REASON_NODE_DIED);
  EXPECT_THAT(Ids(Must(CALL(Page<v1::Job>, jobs.AsyncList(v1::JOB_STATE_RUNNING, {}, done))).items),
              ElementsAre("running"));
  EXPECT_EQ(seen.changes().size(), 5);
}

}  // namespace
}  // namespace gcs
