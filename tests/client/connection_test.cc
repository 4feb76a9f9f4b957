#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using enum ConnectionState;
using enum TermState;

class ConnectionTest : public ClusterTest {
 protected:
  Term Join(const std::string& id, absl::Duration timeout) {
    v1::Node node;
    node.set_id(id);
    node.set_timeout_ms(absl::ToInt64Milliseconds(timeout));
    Must(CALL(Revision, store().Nodes().RegisterSelf(
                            node, [this](const absl::Status&) { ++deaths_; }, done)));
    const Term term = store().Nodes().TermOf(id);
    Keep(term.OnChange([this](TermState state, const absl::Status&) { states_.push_back(state); }));
    return term;
  }

  // Read from the storage, since the network may be cut.
  bool IsDeclaredDead() {
    return std::ranges::any_of(storage_.contents.records, [](const auto& row) {
      return absl::StrContains(row.second, "no heartbeat");
    });
  }

  void Mend() {
    network_.BreakStreams();
    network_.hangs = false;
    AwaitReconnect();
  }

  std::vector<TermState> states_;
  int deaths_ = 0;
};

TEST_F(ConnectionTest, ANodeThatIsCutOffKnowsBeforeTheServerDeclaresItDead) {
  const Term term = Join("n", absl::Seconds(2));
  loop_.Advance(absl::Milliseconds(10'100));
  network_.hangs = true;
  while (term.IsHeld()) loop_.Advance(absl::Milliseconds(10));
  EXPECT_THAT(states_, ElementsAre(kLapsed));
  loop_.Advance(absl::Milliseconds(150));
  EXPECT_FALSE(IsDeclaredDead());
  loop_.Advance(absl::Milliseconds(150));
  EXPECT_TRUE(IsDeclaredDead());
  EXPECT_EQ(deaths_, 0);
  Mend();
  EXPECT_THAT(states_, ElementsAre(kLapsed, kEnded));
  EXPECT_EQ(deaths_, 1);
}

TEST_F(ConnectionTest, AClaimedTaskIsHeldNoLongerThanItsNodeOrUntilItIsGivenBack) {
  Join("n", absl::Seconds(1));
  v1::Task task;
  task.set_id("t");
  Must(CALL(Revision, store().Tasks().AsyncAdd(task, done)));
  const auto claim = [&] {
    return Must(CALL(std::vector<ClaimedTask>, store().Tasks().AsyncClaim({"n"}, done))).at(0);
  };
  const ClaimedTask released = claim();
  Must(CALL(void, store().Tasks().AsyncReleaseTaskLease("t", released.lease_token, done)));
  EXPECT_EQ(released.term.state(), kEnded);
  const ClaimedTask put_back = claim();
  const TaskUpdate pending{.state = v1::TASK_STATE_PENDING, .lease_token = put_back.lease_token};
  Must(CALL(Revision, store().Tasks().AsyncUpdate("t", pending, done)));
  EXPECT_EQ(put_back.term.state(), kEnded);

  const Term term = claim().term;
  std::vector<TermState> told;
  Keep(term.OnChange([&](TermState state, const absl::Status&) { told.push_back(state); }));
  network_.hangs = true;
  loop_.Advance(absl::Milliseconds(1100));
  EXPECT_TRUE(IsDeclaredDead());
  EXPECT_EQ(term.state(), kLapsed);
  Mend();
  EXPECT_THAT(told, ElementsAre(kLapsed, kEnded));
  CloseClients();
}

TEST_F(ConnectionTest, ATermIsHeldAgainAfterAnOutageOfTheServer) {
  const Term term = Join("n", absl::Seconds(2));
  CrashServer();
  loop_.Advance(absl::Minutes(1));
  Must(StartServer());
  AwaitReconnect();
  EXPECT_THAT(states_, ElementsAre(kLapsed, kHeld));
  Must(CALL(Revision, store().Nodes().AsyncUnregister("n", done)));
  EXPECT_EQ(term.state(), kEnded);
  EXPECT_EQ(deaths_, 0);
}

TEST_F(ConnectionTest, AFrozenProcessFindsItsTermLapsedBeforeAnyCallbackRuns) {
  const Term term = Join("n", absl::Seconds(2));
  loop_.Freeze(absl::Seconds(2));
  EXPECT_EQ(term.state(), kLapsed);
  EXPECT_THAT(states_, IsEmpty());
}

TEST_F(ConnectionTest, AServerThatMayHaveBeenReplacedConfirmsNoTerm) {
  const Term term = Join("n", absl::Seconds(2));
  storage_.lease_is_valid = false;
  loop_.Advance(absl::Seconds(2));
  EXPECT_EQ(term.state(), kLapsed);
}

TEST_F(ConnectionTest, ARenewalEndsTheGraceOfANewLeader) {
  Join("n", absl::Seconds(2));
  storage_.is_shared = true;
  RestartServer();
  loop_.Advance(absl::Seconds(1));
  network_.hangs = true;
  loop_.Advance(absl::Milliseconds(2100));
  EXPECT_TRUE(IsDeclaredDead());
}

TEST_F(ConnectionTest, ARefusedTokenShowsInTheStateTheCallsTheSubscriptionsAndTheLog) {
  std::vector<ConnectionState> states;
  std::string log;
  Accessors& client = NewClient(
      {.on_state = [&](ConnectionState state, const absl::Status&) { states.push_back(state); },
       .log = [&](const std::string& line) { log += line + "\n"; }});
  Put("gone");
  Recorder<v1::KeyValue> keys;
  std::vector<absl::Status> errors;
  const SubscribeOptions options{
      .on_error = [&](const absl::Status& error) { errors.push_back(error); }};
  FOLLOW(keys, client.Kv().AsyncSubscribePrefix("ns", "", options, on_change, done));
  keys.Take();

  network_.drops_replies = true;
  store().Kv().AsyncDelete("ns", "gone", nullptr);
  const auto sent = START(PutResult, client.Kv().AsyncPut("ns", "sent", "v", done));
  network_.drops_replies = false;
  network_.refuses_token = true;
  network_.BreakStreams();
  loop_.Advance(absl::Seconds(5));
  const auto write = START(PutResult, client.Kv().AsyncPut("ns", "new", "v", done));
  const auto watch = START(void, Keep(client.Kv().AsyncSubscribe("ns", "k", nullptr, done)));
  AwaitReconnect();
  EXPECT_FAILS(sent.result(), kUnknown, "may or may not");
  EXPECT_FAILS(write.result(), kUnauthenticated, "the token is wrong");
  EXPECT_FAILS(watch.result(), kUnauthenticated);
  ASSERT_EQ(errors.size(), 1);
  EXPECT_FAILS(errors[0], kUnauthenticated);
  EXPECT_THAT(keys.Take(), ElementsAre("gap"));
  EXPECT_THAT(log, HasSubstr("refused by 127.0.0.1:7379: the token is wrong"));

  network_.refuses_token = false;
  AwaitReconnect();
  EXPECT_THAT(keys.Take(), ElementsAre("put sent", "delete gone", "synced"));
  EXPECT_THAT(states, ElementsAre(kConnected, kReconnecting, kRefused, kConnected));
  CloseClients();
}

TEST_F(ConnectionTest, AnOlderServerIsSentNothingThatItWouldIgnore) {
  network_.hides_capabilities = true;
  Accessors& client = NewClient();
  v1::Node node;
  node.set_id("n");
  node.set_namespace_("team");
  EXPECT_FAILS(CALL(PutResult, client.WithFence({})->Kv().AsyncPut("ns", "k", "v", done)),
               kUnimplemented, "too old");
  EXPECT_FAILS(CALL(PutResult, client.Kv().AsyncPut("ns", "k", "v", {.keep_lifetime = true}, done)),
               kUnimplemented);
  EXPECT_FAILS(CALL(Revision, client.Kv().AsyncTransact(
                                  KeyTransaction().Put("ns", "k", "v", {.session_id = "s"}), done)),
               kUnimplemented);
  EXPECT_FAILS(
      CALL(Page<v1::KeyValue>, client.Kv().AsyncListRange("ns", {.reverse = true}, {}, done)),
      kUnimplemented);
  EXPECT_FAILS(CALL(Registration, client.Nodes().AsyncRegister(node, done)), kUnimplemented);
  EXPECT_OK(CALL(PutResult, client.Kv().AsyncPut("ns", "k", "v", done)));
}

}  // namespace
}  // namespace gcs
