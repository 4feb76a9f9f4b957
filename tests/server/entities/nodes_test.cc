#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

constexpr absl::Duration kTimeout = absl::Seconds(10);

class NodesTest : public ClusterTest {
 protected:
  NodeInfoAccessor& nodes() { return store().Nodes(); }
  v1::Node Get(const std::string& id = "n") {
    return Must(CALL(v1::Node, nodes().AsyncGet(id, done)));
  }

  // Registers "n", with 4 CPUs.
  void RegisterSelf(Accessors& client) {
    v1::Node node;
    node.set_id("n");
    (*node.mutable_total_resources())["CPU"] = 4;
    const auto on_dead = [this](const absl::Status& why) { deaths_.push_back(why); };
    Must(CALL(Revision, client.Nodes().RegisterSelf(node, on_dead, done)));
  }

  static Resources ToMap(const google::protobuf::Map<std::string, double>& quantities) {
    return {quantities.begin(), quantities.end()};
  }
  Resources Available() {
    return ToMap(Must(CALL(v1::NodeResources, nodes().AsyncGetResources("n", done))).available());
  }

  std::vector<absl::Status> deaths_;
};

TEST_F(NodesTest, ASilentNodeDiesAtItsTimeoutAndStaysDead) {
  AddNode("n", kTimeout);
  loop_.Advance(kTimeout / 2);
  EXPECT_OK(CALL(void, nodes().AsyncHeartbeat("n", done)));
  loop_.Advance(kTimeout - absl::Milliseconds(1));
  EXPECT_EQ(Get().state(), v1::NODE_STATE_ALIVE);
  loop_.Advance(absl::Milliseconds(1));
  EXPECT_EQ(Get().death().ShortDebugString(),
            "reason: REASON_UNEXPECTED message: \"no heartbeat for 10s\"");
  EXPECT_FAILS(CALL(void, nodes().AsyncHeartbeat("n", done)), kFailedPrecondition, "is dead");
  EXPECT_FAILS(CALL(Registration, nodes().AsyncRegister(Get(), done)), kAlreadyExists);
}

TEST_F(NodesTest, TheLibraryKeepsItsNodeAliveAcrossARestart) {
  RegisterSelf(store());
  loop_.Advance(3 * kTimeout);
  CrashServer();
  loop_.Advance(10 * kTimeout);
  Must(StartServer());
  loop_.Advance(3 * kTimeout);
  EXPECT_EQ(Get().state(), v1::NODE_STATE_ALIVE);
  EXPECT_THAT(deaths_, IsEmpty());
}

TEST_F(NodesTest, ANodeThatWasCutOffIsToldOnceThatItIsDead) {
  RegisterSelf(store());
  network_.partitioned = true;
  network_.BreakStreams();
  loop_.Advance(2 * kTimeout);
  network_.partitioned = false;
  loop_.Advance(5 * kTimeout);
  ASSERT_EQ(deaths_.size(), 1);
  EXPECT_FAILS(deaths_[0], kFailedPrecondition, "node 'n' is dead");
}

TEST_F(NodesTest, ANodeIsToldWhenItsServerHasLostEverything) {
  RegisterSelf(store());
  storage_.contents = {};
  RestartServer();
  loop_.Advance(kTimeout);
  ASSERT_EQ(deaths_.size(), 1);
  EXPECT_FAILS(deaths_[0], kNotFound);
}

TEST_F(NodesTest, ANodeThatLeavesByItselfIsNotToldSo) {
  RegisterSelf(store());
  Must(CALL(Revision, nodes().AsyncUnregister("n", {.message = "bye"}, done)));
  loop_.Advance(2 * kTimeout);
  EXPECT_THAT(deaths_, IsEmpty());
  EXPECT_EQ(Get().death().ShortDebugString(), "reason: REASON_EXPECTED message: \"bye\"");
  EXPECT_EQ(Must(CALL(Revision, nodes().AsyncUnregister("n", done))), Get().revision());
}

TEST_F(NodesTest, NorIfItsLastHeartbeatIsRepeatedAfterItHasLeft) {
  RegisterSelf(store());
  network_.drops_replies = true;
  loop_.Advance(kTimeout / 5);
  const auto left = START(Revision, nodes().AsyncUnregister("n", done));
  network_.drops_replies = false;
  network_.BreakStreams();
  loop_.Advance(kTimeout);
  EXPECT_OK(left.result());
  EXPECT_THAT(deaths_, IsEmpty());
}

TEST_F(NodesTest, AReportMadeDuringAnOutageIsNotOverwrittenByTheOneBefore) {
  RegisterSelf(store());
  Must(CALL(void, nodes().AsyncReportResources("n", {{"CPU", 1}}, done)));
  CrashServer();
  loop_.Advance(kTimeout / 5);
  nodes().AsyncReportResources("n", {{"CPU", 2}}, nullptr);
  RestartServer();
  loop_.Advance(kTimeout);
  EXPECT_EQ(Available(), (Resources{{"CPU", 2}}));
}

TEST_F(NodesTest, ADrainingNodeGetsNoNewLeases) {
  AddNode("n");
  AddTask("t");
  Must(CALL(Revision, nodes().AsyncDrain("n", {}, done)));
  EXPECT_FAILS(CALL(v1::TaskLease, store().Tasks().AsyncAddTaskLease("t", "n", kTimeout, done)),
               kFailedPrecondition, "is draining");
  EXPECT_EQ(Get().state(), v1::NODE_STATE_ALIVE);
}

TEST_F(NodesTest, ListsByLabelsAndState) {
  for (const char* id : {"a", "b", "c"}) {
    AddNode(id);
    Must(
        CALL(Revision, nodes().AsyncUpdateLabels(id, {.set = {{"zone", "x"}, {"gpu", id}}}, done)));
  }
  Must(CALL(Revision, nodes().AsyncUpdateLabels("b", {.remove = {"zone"}}, done)));
  EXPECT_FAILS(CALL(Revision, nodes().AsyncUpdateLabels("a", {.if_revision = 1}, done)), kAborted);
  KillNode("c");
  const auto list = [&](const NodeFilter& filter) {
    return Ids(Must(CALL(Page<v1::Node>, nodes().AsyncList(filter, {}, done))).items);
  };
  EXPECT_THAT(list({.labels = {{"zone", "x"}}}), ElementsAre("a", "c"));
  EXPECT_THAT(list({.labels = {{"zone", "x"}, {"gpu", "c"}}}), ElementsAre("c"));
  EXPECT_THAT(list({.state = v1::NODE_STATE_ALIVE}), ElementsAre("a", "b"));
}

TEST_F(NodesTest, TheCacheFollowsMembershipWithoutAskingTheServer) {
  AddNode("a");
  Membership members;
  Must(CALL(void, members = nodes().AsyncCacheMembership(nullptr, done)));
  EXPECT_TRUE(members.IsAlive("a"));
  AddNode("b");
  KillNode("a");
  CrashServer();
  EXPECT_THAT(Ids(members.Alive()), ElementsAre("b"));
  EXPECT_EQ(members.Get("a")->state(), v1::NODE_STATE_DEAD);
  EXPECT_FALSE(members.Get("unknown"));
}

TEST_F(NodesTest, ResourcesAreReportedUpdatedDeletedAndFollowed) {
  RegisterSelf(store());
  Recorder<v1::NodeResources> seen;
  FOLLOW(seen, nodes().AsyncSubscribeResources(on_change, done));
  EXPECT_EQ(Available(), (Resources{{"CPU", 4}}));
  Must(CALL(Revision, nodes().AsyncUpdateResources("n", {.set = {{"GPU", 2}}}, done)));
  Must(CALL(void, nodes().AsyncReportResources("n", {{"CPU", 1}, {"GPU", 0.5}}, done)));
  Must(CALL(Revision, nodes().AsyncDeleteResources("n", {"CPU"}, done)));
  EXPECT_EQ(Available(), (Resources{{"GPU", 0.5}}));
  EXPECT_EQ(ToMap(seen.view().at("n").total()), (Resources{{"GPU", 2}}));
  EXPECT_EQ(ToMap(seen.view().at("n").available()), Available());
  EXPECT_THAT(Ids(Must(CALL(Page<v1::NodeResources>, nodes().AsyncListResources({}, done))).items),
              ElementsAre("n"));

  KillNode("n");
  EXPECT_THAT(seen.Take(), ElementsAre("put n", "put n", "put n", "put n", "delete n"));
  EXPECT_FAILS(CALL(void, nodes().AsyncReportResources("n", {}, done)), kFailedPrecondition);
}

TEST_F(NodesTest, APageOfResourcesIsBoundedInBytes) {
  for (const char* id : {"a", "b", "c"}) {
    AddNode(id);
    Must(CALL(void, nodes().AsyncReportResources(id, {}, std::string(300 * kKiB, 'x'), done)));
  }
  EXPECT_THAT(Ids(Must(CALL(Page<v1::NodeResources>, nodes().AsyncListResources({}, done))).items),
              ElementsAre("a", "b"));
}

TEST_F(NodesTest, AReportMayFollowTheRegistrationAtOnce) {
  v1::Node node;
  node.set_id("n");
  nodes().AsyncRegister(node, nullptr);
  EXPECT_OK(CALL(void, nodes().AsyncReportResources("n", {{"CPU", 1}}, done)));
  EXPECT_EQ(Available(), (Resources{{"CPU", 1}}));
}

TEST_F(NodesTest, TheLibraryRebuildsItsReportAfterARestart) {
  RegisterSelf(store());
  Must(CALL(void, nodes().AsyncReportResources("n", {{"CPU", 1}}, done)));
  RestartServer();
  EXPECT_EQ(Available(), (Resources{{"CPU", 4}}));
  loop_.Advance(kTimeout / 4);
  EXPECT_EQ(Available(), (Resources{{"CPU", 1}}));
}

}  // namespace
}  // namespace gcs
