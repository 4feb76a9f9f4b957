#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using DurabilityTest = ClusterTest;

TEST_F(DurabilityTest, WhileACommitIsHeldNothingShowsItsWrite) {
  Put("changed", "old");
  Put("deleted");
  Put("untouched");
  Accessors& other = NewClient();
  KeyValueAccessor& kv = other.Kv();
  Recorder<v1::KeyValue> early;
  Recorder<v1::KeyValue> late;
  FOLLOW(early, kv.AsyncSubscribePrefix("ns", "", on_change, done));
  early.Take();
  const auto status = [&] {
    return Must(CALL(v1::ServerStatus, other.Admin().AsyncGetStatus(done)));
  };
  const v1::ServerStatus before = status();

  storage_.Hold();
  std::vector<std::string> shown;
  const auto note = [&](const char* what) {
    return [&shown, what](const auto& result) {
      shown.push_back(absl::StrCat(what, " ", StatusOf(result).raw_code()));
    };
  };
  store().Kv().AsyncTransact(
      KeyTransaction().Put("ns", "changed", "new").Put("ns", "added", "v").Delete("ns", "deleted"),
      note("write"));
  loop_.RunUntilIdle();
  kv.AsyncGet("ns", "changed", note("get"));
  kv.AsyncGet("ns", "deleted", note("miss"));
  kv.AsyncList("ns", "del", {}, note("empty list"));
  kv.AsyncPutIfAbsent("ns", "added", "v", note("refusal"));
  kv.AsyncDelete("ns", "deleted", note("no-op"));
  Keep(kv.AsyncSubscribePrefix("ns", "", late.callback(), note("subscribe")));
  loop_.Advance(absl::Seconds(5));

  EXPECT_THAT(shown, IsEmpty());
  EXPECT_THAT(early.Take(), IsEmpty());
  EXPECT_THAT(late.Take(), IsEmpty());
  EXPECT_EQ(status().revision(), before.revision());
  for (int i = 0; i < before.tables_size(); ++i)
    EXPECT_EQ(status().tables(i).bytes(), before.tables(i).bytes());
  // What did not touch the write does not wait for it.
  EXPECT_OK(CALL(v1::KeyValue, kv.AsyncGet("ns", "untouched", done)));
  EXPECT_EQ(Must(CALL(Page<v1::KeyValue>, kv.AsyncList("ns", "un", {}, done))).revision,
            before.revision());

  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_THAT(shown, testing::UnorderedElementsAre("write 0", "get 0", "miss 5", "empty list 0",
                                                   "refusal 6", "no-op 0", "subscribe 0"));
  EXPECT_THAT(early.Take(), ElementsAre("put changed", "put added", "delete deleted"));
  EXPECT_THAT(late.Take(), ElementsAre("put added", "put changed", "put untouched"));
}

TEST_F(DurabilityTest, SoftCallsShowNeitherARegistrationNorADeathThatIsHeld) {
  AddNode("dying");
  Recorder<v1::NodeResources> resources;
  FOLLOW(resources, store().Nodes().AsyncSubscribeResources(on_change, done));
  resources.Take();
  storage_.Hold();
  v1::Node node;
  node.set_id("new");
  store().Nodes().AsyncRegister(node, nullptr);
  store().Nodes().AsyncUnregister("dying", nullptr);
  const auto born = START(void, store().Nodes().AsyncHeartbeat("new", done));
  const auto died = START(void, store().Nodes().AsyncHeartbeat("dying", done));
  EXPECT_FALSE(born.done());
  EXPECT_FALSE(died.done());
  EXPECT_THAT(resources.Take(), IsEmpty());

  storage_.Release();
  EXPECT_OK(Finish(born));
  EXPECT_FAILS(Finish(died), kFailedPrecondition);
}

TEST_F(DurabilityTest, AListingWaitsForARowThatLeftItsIndex) {
  AddTask("t");
  storage_.Hold();
  store().Tasks().AsyncUpdate("t", {.state = v1::TASK_STATE_RUNNING}, nullptr);
  const auto pending =
      START(Page<v1::Task>, store().Tasks().AsyncList({.state = v1::TASK_STATE_PENDING}, {}, done));
  EXPECT_FALSE(pending.done());
  storage_.Release();
  EXPECT_THAT(Must(Finish(pending)).items, IsEmpty());
}

TEST_F(DurabilityTest, AStoreThatHasLostItsRecordsIsRefused) {
  CrashServer();
  storage_.contents.records.clear();
  EXPECT_FAILS(StartServer(), kDataLoss, "its records are missing");
}

}  // namespace
}  // namespace gcs
