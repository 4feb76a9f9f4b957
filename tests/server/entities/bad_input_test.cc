#include <cmath>

#include "accessors/actor_info_accessor.h"
#include "accessors/channel_accessor.h"
#include "accessors/error_info_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/object_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class BadInputTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("n");
    AddTask("t");
    before_ = DumpState();
  }
  void TearDown() override { EXPECT_EQ(DumpState(), before_); }

  template <typename Record>
  static Record With(const std::string& id) {
    Record record;
    record.set_id(id);
    return record;
  }

  // Each call that takes the id of something that has to exist.
  std::vector<absl::Status> UseEverywhere(const std::string& id) {
    Accessors& s = store();
    std::vector<absl::Status> results;
    const auto done = [&](const auto& result) { results.push_back(StatusOf(result)); };
    s.Tasks().AsyncGet(id, done);
    s.Tasks().AsyncUpdate(id, {}, done);
    s.Tasks().AsyncAddTaskLease(id, "n", absl::Seconds(1), done);
    s.Tasks().AsyncAddTaskLease("t", id, absl::Seconds(1), done);
    s.Tasks().AsyncGetTaskLease(id, done);
    s.Tasks().AttemptTaskReconstruction(id, 1, done);
    s.Actors().AsyncGet(id, done);
    s.Actors().AsyncUpdate(id, {}, done);
    s.Actors().AsyncKill(id, done);
    s.Actors().AsyncAddCheckpoint(id, "data", done);
    s.Actors().AsyncGetCheckpoint(id, done);
    s.Actors().AsyncListCheckpoints(id, {}, done);
    s.Nodes().AsyncGet(id, done);
    s.Nodes().AsyncHeartbeat(id, done);
    s.Nodes().AsyncUnregister(id, done);
    s.Nodes().AsyncDrain(id, {}, done);
    s.Nodes().AsyncUpdateLabels(id, {}, done);
    s.Nodes().AsyncUpdateResources(id, {}, done);
    s.Nodes().AsyncReportResources(id, {}, done);
    s.Nodes().AsyncGetResources(id, done);
    s.Jobs().AsyncGet(id, done);
    s.Jobs().AsyncMarkFinished(id, done);
    s.Workers().AsyncGet(id, done);
    s.Workers().AsyncReportFailure(id, {}, done);
    s.Objects().AsyncGetLocations(id, done);
    s.Objects().AsyncAddLocation("o", id, done);
    loop_.RunUntilIdle();
    EXPECT_EQ(results.size(), 26);
    return results;
  }

  // Each call that makes something with this id, or waits for it.
  std::vector<absl::Status> CreateEverywhere(const std::string& id) {
    Accessors& s = store();
    std::vector<absl::Status> results;
    const auto done = [&](const auto& result) { results.push_back(StatusOf(result)); };
    s.Tasks().AsyncAdd(With<v1::Task>(id), done);
    s.Tasks().AsyncDelete({"t", id}, done);
    s.Actors().AsyncRegister(With<v1::Actor>(id), done);
    s.Nodes().RegisterSelf(With<v1::Node>(id), nullptr, done);
    s.Jobs().AsyncAdd(With<v1::Job>(id), done);
    s.Workers().AsyncAdd(With<v1::Worker>(id), done);
    s.Objects().AsyncAddLocation(id, "n", done);
    Keep(s.Tasks().AsyncSubscribe(id, nullptr, done));
    Keep(s.Tasks().AsyncSubscribeTaskLease(id, nullptr, done));
    Keep(s.Actors().AsyncSubscribe(id, nullptr, done));
    Keep(s.Nodes().AsyncSubscribe(id, nullptr, done));
    Keep(s.Jobs().AsyncSubscribe(id, nullptr, done));
    Keep(s.Workers().AsyncSubscribe(id, nullptr, done));
    Keep(s.Objects().AsyncSubscribe(id, nullptr, done));
    Keep(s.Errors().AsyncSubscribe(id, nullptr, done));
    loop_.RunUntilIdle();
    EXPECT_EQ(results.size(), 15);
    return results;
  }

 private:
  std::vector<std::string> before_;
};

TEST_F(BadInputTest, EmptyIds) {
  for (const auto& status : UseEverywhere(""))
    EXPECT_FAILS(status, kInvalidArgument, "id is empty");
  for (const auto& status : CreateEverywhere(""))
    EXPECT_FAILS(status, kInvalidArgument, "id is empty");
}

TEST_F(BadInputTest, OversizedIds) {
  const std::string id(100'000, 'x');
  const char* cause = "id has 100000 bytes; the limit is 256";
  for (const auto& status : UseEverywhere(id)) EXPECT_FAILS(status, kInvalidArgument, cause);
  for (const auto& status : CreateEverywhere(id)) EXPECT_FAILS(status, kInvalidArgument, cause);
}

TEST_F(BadInputTest, UnknownIds) {
  for (const auto& status : UseEverywhere("\xff")) EXPECT_FAILS(status, kNotFound, "'0xff'");
}

TEST_F(BadInputTest, OversizedThings) {
  const std::string huge(2 * kMiB, 'x');
  auto task = With<v1::Task>("big");
  task.set_payload(huge);
  EXPECT_FAILS(CALL(Revision, store().Tasks().AsyncAdd(task, done)), kInvalidArgument,
               "the task has");
  EXPECT_FAILS(CALL(Revision, store().Tasks().AsyncUpdate("t", {.result = huge}, done)),
               kInvalidArgument, "the limit is 1048576");
  EXPECT_FAILS(CALL(PutResult, store().Kv().AsyncPut("ns", huge, "", done)), kInvalidArgument,
               "the key has");
  EXPECT_FAILS(CALL(PutResult, store().Kv().AsyncPut(huge, "k", "", done)), kInvalidArgument,
               "the namespace has");
  EXPECT_FAILS(CALL(void, store().Channels().AsyncPublish("c", huge, done)), kInvalidArgument,
               "the payload has");
  EXPECT_FAILS(
      CALL(uint64_t, store().Tasks().AsyncDelete(std::vector<std::string>(257, "t"), done)),
      kInvalidArgument, "up to 256");
}

TEST_F(BadInputTest, ARequestThatIsTooLargeToSend) {
  EXPECT_FAILS(
      CALL(PutResult, store().Kv().AsyncPut("ns", "k", std::string(kMaxRequestBytes, 'x'), done)),
      kInvalidArgument, "the request has");
}

TEST_F(BadInputTest, ValuesThatMakeNoSense) {
  EXPECT_FAILS(CALL(v1::TaskLease,
                    store().Tasks().AsyncAddTaskLease("t", "n", absl::InfiniteDuration(), done)),
               kInvalidArgument, "term is");
  EXPECT_FAILS(
      CALL(PutResult, store().Kv().AsyncPut("ns", "k", "", {.ttl = absl::Microseconds(1)}, done)),
      kInvalidArgument, "time to live");
  EXPECT_FAILS(CALL(Revision, store().Tasks().AsyncUpdate(
                                  "t", {.state = static_cast<v1::TaskState>(99)}, done)),
               kInvalidArgument, "unknown value 99");
  for (const double quantity : {-1.0, std::nan("")}) {
    EXPECT_FAILS(CALL(Revision, store().Nodes().AsyncUpdateResources(
                                    "n", {.set = {{"CPU", quantity}}}, done)),
                 kInvalidArgument, "resource 'CPU'");
  }
  EXPECT_FAILS(CALL(Revision, store().Actors().AsyncRegister(With<v1::Actor>("a"), done)),
               kInvalidArgument, "needs an owner or a job");
  EXPECT_FAILS(CALL(PutResult, store().Kv().AsyncPut("\xff", "k", "", done)), kInvalidArgument,
               "UTF-8");
}

}  // namespace
}  // namespace gcs
