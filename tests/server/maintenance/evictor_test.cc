#include "accessors/job_info_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class EvictorTest : public ClusterTest {
 protected:
  void End(const std::string& id, const std::string& result = "") {
    Must(CALL(Revision, store().Tasks().AsyncUpdate(
                            id, {.state = v1::TASK_STATE_FAILED, .result = result}, done)));
  }
  std::vector<std::string> Tasks() {
    return Ids(Must(CALL(Page<v1::Task>, store().Tasks().AsyncList({}, {}, done))).items);
  }
};

TEST_F(EvictorTest, ThoseThatEndedFirstGoFirstAndSubscribersAreTold) {
  options_.finished_tasks.rows = 2;
  RestartServer();
  for (const char* id : {"a", "b", "c", "live"}) AddTask(id);
  Recorder<v1::Task> seen;
  FOLLOW(seen, store().Tasks().AsyncSubscribe("c", on_change, done));
  for (const char* id : {"c", "a", "b"}) End(id);
  EXPECT_THAT(Tasks(), ElementsAre("a", "b", "live"));
  EXPECT_THAT(seen.Take(), ElementsAre("put c", "put c", "delete c"));
}

TEST_F(EvictorTest, TheLimitInBytesHoldsTooAndAppliesAtStart) {
  for (const char* id : {"a", "b", "c"}) {
    AddTask(id);
    End(id, std::string(10 * kKiB, 'r'));
  }
  options_.finished_tasks.bytes = 25 * kKiB;
  RestartServer();
  EXPECT_THAT(Tasks(), ElementsAre("b", "c"));
}

TEST_F(EvictorTest, NodesJobsAndWorkersAreBounded) {
  options_.dead_nodes.rows = options_.finished_jobs.rows = options_.dead_workers.rows = 1;
  RestartServer();
  for (const char* id : {"1", "2", "3"}) {
    AddNode(id);
    AddJob(id, id);
    AddWorker(id, id);
    KillNode(id);
  }
  for (const char* table : {"nodes", "jobs", "workers"}) EXPECT_EQ(Rows(table), 1) << table;
  EXPECT_FAILS(CALL(void, store().Nodes().AsyncHeartbeat("1", done)), kNotFound);
}

}  // namespace
}  // namespace gcs
