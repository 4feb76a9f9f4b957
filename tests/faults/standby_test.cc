#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/async/event_loop.h"
#include "gcs/v1/session.pb.h"
#include "storage/batch.h"
#include "tests/support/live_store.h"
#include "tests/support/plain_call.h"
#include "tests/support/proxy.h"
#include "tests/support/recorder.h"

namespace gcs {
namespace {

constexpr char kGet[] = "/gcs.v1.KeyValueService/Get";

// Two servers on one store, of which the first leads.
class StandbyTest : public testing::Test {
 protected:
  void SetUp() override { Must(redis_.Start()); }

  void Start() { Start(redis_.url()); }
  void Start(const std::string& url_for_first) {
    Must(first_.emplace(kGcsd, std::vector{"--store=" + url_for_first}).Start());
    Must(second_.emplace(kGcsd, std::vector{"--store=" + redis_.url()}).StandBy());
    client_ = Connect(first_->address() + "," + second_->address());
  }

  static std::unique_ptr<GcsClient> Connect(const std::string& address, bool finds_leader = true) {
    return Must(GcsClient::Connect({.address = address,
                                    .timeout = absl::Minutes(2),
                                    .connect_timeout = absl::Minutes(2),
                                    .finds_leader = finds_leader}));
  }

  static v1::ServerStatus StatusOf(const ServerProcess& server) {
    const auto client = Connect(server.address(), /*finds_leader=*/false);
    return Must(AWAIT(v1::ServerStatus, client->Admin().AsyncGetStatus(done)));
  }

  void Put(const std::string& key, const std::string& value = "v") {
    Must(AWAIT(PutResult, client_->Kv().AsyncPut("", key, value, done)));
  }

  void AddNode(const std::string& id, bool heartbeats) {
    v1::Node node;
    node.set_id(id);
    node.set_timeout_ms(absl::ToInt64Milliseconds(kNodeTimeout));
    if (heartbeats) {
      Must(AWAIT(Revision, client_->Nodes().RegisterSelf(node, nullptr, done)));
    } else {
      Must(AWAIT(Registration, client_->Nodes().AsyncRegister(node, done)));
    }
  }

  // Of a node that heartbeats and one that does not, both registered before the fault.
  void ExpectOnlyTheSilentNodeDies(absl::FunctionRef<void()> fault) {
    AddNode("live", /*heartbeats=*/true);
    AddNode("silent", /*heartbeats=*/false);
    fault();
    const auto state = [&](const char* id) {
      return Must(AWAIT(v1::Node, client_->Nodes().AsyncGet(id, done))).state();
    };
    EXPECT_TRUE(WaitUntil([&] { return state("silent") == v1::NODE_STATE_DEAD; }));
    EXPECT_EQ(state("live"), v1::NODE_STATE_ALIVE);
  }

  static constexpr absl::Duration kNodeTimeout = absl::Seconds(2);

  RedisProcess redis_;
  std::optional<ServerProcess> first_;
  std::optional<ServerProcess> second_;
  Recorder<v1::KeyValue> seen_;
  std::unique_ptr<GcsClient> client_;
};

TEST_F(StandbyTest, EachTellsItsRoleAndTheOthersAddress) {
  Start();
  EXPECT_EQ(StatusOf(*second_).role(), v1::ROLE_STANDBY);
  EXPECT_EQ(StatusOf(*second_).leader(), first_->address());
  EXPECT_EQ(StatusOf(*first_).role(), v1::ROLE_LEADER);
  ASSERT_TRUE(WaitUntil([&] { return !StatusOf(*first_).standbys().empty(); }));
  client_ = Connect(second_->address(), /*finds_leader=*/false);
  EXPECT_FAILS(AWAIT(void, client_->Nodes().AsyncHeartbeat("n", done)), kUnavailable, "standby");
}

TEST_F(StandbyTest, SubscriptionsAndLeasesCarryAcrossAKillAndAHandOver) {
  Start();
  Must(AWAIT(void, client_->Kv().AsyncSubscribePrefix("", "", seen_.callback(), done).Detach()));
  AddNode("n", /*heartbeats=*/true);
  v1::Task task;
  task.set_id("t");
  Must(AWAIT(Revision, client_->Tasks().AsyncAdd(task, done)));
  const auto lease = Must(
      AWAIT(v1::TaskLease, client_->Tasks().AsyncAddTaskLease("t", "n", absl::Hours(1), done)));
  Put("a");
  first_->process().Kill();
  Put("b");
  Must(first_->StandBy());
  second_->process().Signal(SIGTERM);
  Put("c");
  EXPECT_EQ(second_->process().Wait(), 0);

  EXPECT_OK(AWAIT(void, client_->Tasks().AsyncRenewTaskLease("t", lease.token(), done)));
  ASSERT_TRUE(WaitUntil([&] { return seen_.view().contains("c"); }));
  EXPECT_THAT(seen_.Take(), ElementsAre("put a", "put b", "put c"));
}

TEST_F(StandbyTest, AFrozenLeaderAnswersNothingStaleAndComesBackAsAStandby) {
  Start();
  Put("k", "old");
  first_->process().Freeze();
  const auto other = Connect(second_->address());
  Must(AWAIT(PutResult, other->Kv().AsyncPut("", "k", "new", done)));
  const auto read =
      AWAIT(v1::KeyValue, client_->Kv().AsyncGet("", "k", done); first_->process().Signal(SIGCONT));
  EXPECT_EQ(Must(read).value(), "new");
  EXPECT_OK(first_->process().AwaitLine("standing by"));
  second_->process().Kill();
  EXPECT_EQ(Must(AWAIT(v1::KeyValue, client_->Kv().AsyncGet("", "k", done))).value(), "new");
}

TEST_F(StandbyTest, NodesLeaveALeaderThatIsCutOffFromTheStore) {
  Proxy proxy(redis_.port());
  Start("redis://" + proxy.address() + "?grace=600ms");
  ExpectOnlyTheSilentNodeDies([&] { proxy.Cut(); });
  EXPECT_EQ(StatusOf(*second_).role(), v1::ROLE_LEADER);
}

TEST_F(StandbyTest, ALeaderThatIsCutOffAcknowledgesNoHeartbeatAndFailsItsHealthCheck) {
  Proxy proxy(redis_.port());
  Start("redis://" + proxy.address() + "?grace=600ms");
  ASSERT_TRUE(WaitUntil([&] { return !StatusOf(*first_).standbys().empty(); }));
  AddNode("n", /*heartbeats=*/true);
  proxy.Cut();
  const auto is_unavailable = [&](const char* path, const google::protobuf::Message& request) {
    return absl::IsUnavailable(
        PlainUnary<v1::HeartbeatReply>(first_->address(), path, request).status());
  };
  v1::HeartbeatRequest heartbeat;
  ASSERT_TRUE(WaitUntil([&] { return is_unavailable("/grpc.health.v1.Health/Check", heartbeat); }));
  heartbeat.set_node_id("n");
  EXPECT_TRUE(is_unavailable("/gcs.v1.NodeInfoService/Heartbeat", heartbeat));

  const auto newcomer = Connect(first_->address() + "," + second_->address());
  Must(AWAIT(void, newcomer->Nodes().AsyncHeartbeat("n", done)));
  EXPECT_TRUE(
      Must(AWAIT(v1::ServerStatus, newcomer->Admin().AsyncGetStatus(done))).storage().healthy());
}

TEST_F(StandbyTest, NodesLeaveALeaderThatIsFrozen) {
  Start();
  ExpectOnlyTheSilentNodeDies([&] { first_->process().Freeze(); });
}

TEST_F(StandbyTest, AFrozenStoreKillsNoNodeAndBothServersSayWhy) {
  Start();
  ExpectOnlyTheSilentNodeDies([&] {
    redis_.process().Freeze();
    const absl::Duration end = MonotonicNow() + 3 * kNodeTimeout;
    for (ServerProcess* server : {&*first_, &*second_}) {
      EXPECT_OK(server->process().AwaitLine("did not answer in time"));
      EXPECT_THAT(StatusOf(*server).storage().problem(), HasSubstr("did not answer in time"));
    }
    WaitUntil([&] { return MonotonicNow() > end; });
    redis_.process().Signal(SIGCONT);
  });
}

TEST_F(StandbyTest, AStandbyForwardsPlainCallsWithTheirMetadataAndErrors) {
  Start();
  v1::GetKeyRequest get;
  get.set_key("k");
  EXPECT_FAILS(PlainUnary<v1::GetKeyReply>(second_->address(), kGet, get), kNotFound, "'k'");
  v1::PutKeyRequest put;
  put.set_key("k");
  put.set_value(std::string(8 * kMiB, 'x'));
  const auto put_once = [&] {
    return Must(PlainUnary<v1::PutKeyReply>(second_->address(), "/gcs.v1.KeyValueService/Put", put,
                                            {{"gcs-client-id", "c"}, {"gcs-sequence", "1"}}));
  };
  EXPECT_EQ(put_once().revision(), put_once().revision());
  EXPECT_TRUE(Must(PlainUnary<v1::GetKeyReply>(second_->address(), kGet, get)).entry().value() ==
              put.value());
}

TEST_F(StandbyTest, AForwardedStreamEndsAsUnavailableWhenTheLeaderIsReplaced) {
  Start();
  v1::WatchKeysRequest request;
  request.set_prefix(true);
  PlainCall watch(second_->address(), "/gcs.v1.KeyValueService/Watch");
  watch.Write(ToBuffer(request));
  v1::AnyChange change;
  ASSERT_TRUE(watch.Read(change));
  EXPECT_EQ(change.info().type(), v1::CHANGE_TYPE_SYNCED);
  first_->process().Freeze();
  EXPECT_FALSE(watch.Read(change));
  EXPECT_FAILS(watch.Finish(), kUnavailable, "the leader has changed");
}

TEST_F(StandbyTest, ASessionThatFollowsNoHintIsForwarded) {
  Start();
  v1::ClientFrame hello;
  hello.mutable_hello()->set_client_id("c");
  const auto greet = [&] {
    PlainCall session(second_->address(), "/gcs.v1.SessionService/Connect");
    session.Write(ToBuffer(hello));
    v1::ServerFrame frame;
    EXPECT_TRUE(session.Read(frame));
    return frame.welcome();
  };
  EXPECT_EQ(greet().cluster_id(), StatusOf(*first_).cluster_id());
  hello.mutable_hello()->add_capabilities("leader-hint");
  EXPECT_EQ(greet().leader_hint(), first_->address());
}

TEST_F(StandbyTest, AClientThatCannotReachTheLeaderIsForwarded) {
  FileDescriptor reservation;
  const int port = ReservePort(reservation);
  Proxy door(port);
  Process leader({kGcsd, absl::StrCat("--listen=127.0.0.1:", port), "--advertise=" + door.address(),
                  "--store=" + redis_.url()});
  Must(leader.AwaitLine("serving"));
  Must(second_.emplace(kGcsd, std::vector{"--store=" + redis_.url()}).StandBy());
  EXPECT_FAILS(PlainUnary<v1::GetKeyReply>(second_->address(), kGet, v1::GetKeyRequest()),
               kInvalidArgument);
  door.RefuseNew();
  client_ = Connect(second_->address());
  Put("k");
  EXPECT_EQ(Must(AWAIT(v1::KeyValue, client_->Kv().AsyncGet("", "k", done))).value(), "v");
}

TEST_F(StandbyTest, ASecondServerOnADiskForwardsUntilItCanTakeOver) {
  const TempDir directory;
  const std::vector flags = {"--store=disk:" + directory.Path()};
  Must(first_.emplace(kGcsd, flags).Start());
  Must(second_.emplace(kGcsd, flags).Start("in use by another server"));
  client_ = Connect(second_->address());
  Put("k");
  v1::GetKeyRequest get;
  get.set_key("k");
  EXPECT_OK(PlainUnary<v1::GetKeyReply>(second_->address(), kGet, get));
  first_->process().Kill();
  EXPECT_OK(AWAIT(v1::KeyValue, client_->Kv().AsyncGet("", "k", done)));
}

}  // namespace
}  // namespace gcs
