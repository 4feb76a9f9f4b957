#include "accessors/worker_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using WorkersTest = ClusterTest;

TEST_F(WorkersTest, FailuresAreReportedOnceAndComeWithTheirNodesDeathToo) {
  WorkerInfoAccessor& workers = store().Workers();
  AddNode("a");
  AddNode("b");
  AddWorker("reported", "a");
  AddWorker("doomed", "a");
  AddWorker("safe", "b");
  Recorder<v1::Worker> failures;
  FOLLOW(failures, workers.AsyncSubscribeFailures(on_change, done));
  for (const char* detail : {"first", "second"}) {
    Must(CALL(Revision, workers.AsyncReportFailure("reported", {.detail = detail}, done)));
  }
  KillNode("a");

  EXPECT_THAT(failures.Take(), ElementsAre("put reported", "put doomed"));
  EXPECT_EQ(Must(CALL(v1::Worker, workers.AsyncGet("reported", done))).exit_detail(), "first");
  EXPECT_EQ(failures.view().at("doomed").exit_type(), v1::WORKER_EXIT_TYPE_NODE_DIED);
  const auto list = [&](const WorkerFilter& filter) {
    return Ids(Must(CALL(Page<v1::Worker>, workers.AsyncList(filter, {}, done))).items);
  };
  EXPECT_THAT(list({.node_id = "a"}), ElementsAre("doomed", "reported"));
  EXPECT_THAT(list({.state = v1::WORKER_STATE_ALIVE}), ElementsAre("safe"));
}

}  // namespace
}  // namespace gcs
