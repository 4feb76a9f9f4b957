#include <set>

#include "accessors/actor_info_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using Cause = v1::ActorDeathCause;
constexpr auto kUnready = v1::ACTOR_STATE_DEPENDENCIES_UNREADY;
constexpr auto kCreating = v1::ACTOR_STATE_PENDING_CREATION;
constexpr auto kAlive = v1::ACTOR_STATE_ALIVE;
constexpr auto kRestarting = v1::ACTOR_STATE_RESTARTING;
constexpr auto kDead = v1::ACTOR_STATE_DEAD;

class ActorsTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("home");
    AddNode("node");
    AddWorker("owner", "home");
    AddWorker("worker", "node");
    actor_.set_id("a");
    actor_.set_name("name");
    actor_.set_state(kAlive);
    actor_.mutable_owner()->set_worker_id("owner");
    actor_.mutable_address()->set_worker_id("worker");
  }

  ActorInfoAccessor& actors() { return store().Actors(); }
  absl::StatusOr<Revision> Register() {
    return CALL(Revision, actors().AsyncRegister(actor_, done));
  }
  v1::Actor Get() { return Must(CALL(v1::Actor, actors().AsyncGet(actor_.id(), done))); }
  absl::StatusOr<Revision> Update(const ActorUpdate& update) {
    return CALL(Revision, actors().AsyncUpdate(actor_.id(), update, done));
  }
  bool NameIsHeld() { return CALL(v1::Actor, actors().AsyncGetByName("", "name", done)).ok(); }
  void Fail(const std::string& worker,
            v1::WorkerExitType type = v1::WORKER_EXIT_TYPE_SYSTEM_ERROR) {
    Must(CALL(Revision, store().Workers().AsyncReportFailure(worker, {type, "boom"}, done)));
  }
  void ComeAliveOnNewWorker(const std::string& worker) {
    AddWorker(worker, "node");
    v1::Address address;
    address.set_worker_id(worker);
    Must(Update({.state = kAlive, .address = address}));
  }
  absl::StatusOr<uint64_t> Checkpoint(const std::string& data,
                                      const CheckpointOptions& options = {}) {
    return CALL(uint64_t, actors().AsyncAddCheckpoint("a", data, options, done));
  }

  v1::Actor actor_;
};

TEST_F(ActorsTest, OnlyTheMovesOfTheDiagramAreAllowed) {
  const std::set<std::pair<v1::ActorState, v1::ActorState>> moves = {{kUnready, kCreating},
                                                                     {kCreating, kAlive},
                                                                     {kCreating, kRestarting},
                                                                     {kAlive, kRestarting},
                                                                     {kRestarting, kAlive}};
  actor_.clear_name();
  actor_.set_max_restarts(-1);
  for (const auto from : {kUnready, kCreating, kAlive, kRestarting, kDead}) {
    for (const auto to : {kUnready, kCreating, kAlive, kRestarting, kDead}) {
      actor_.set_id(absl::StrCat(from, ">", to));
      actor_.set_state(std::min(from, kAlive));
      Must(Register());
      Must(Update({.state = from}));
      const bool allowed = to == from || to == kDead || moves.contains({from, to});
      EXPECT_EQ(Update({.state = to, .address = actor_.address()}).status().code(),
                allowed ? Code::kOk : Code::kFailedPrecondition)
          << actor_.id();
      EXPECT_EQ(Get().state(), allowed ? to : from) << actor_.id();
    }
  }
}

TEST_F(ActorsTest, ANameIsUniqueInItsNamespaceUntilItsActorIsKilled) {
  Must(Register());
  actor_.set_id("b");
  EXPECT_FAILS(Register(), kAlreadyExists, "belongs to actor 'a'");
  actor_.set_namespace_("other");
  EXPECT_OK(Register());
  EXPECT_EQ(Must(CALL(v1::Actor, actors().AsyncGetByName("other", "name", done))).id(), "b");

  Must(CALL(Revision, actors().AsyncKill("a", {.message = "enough"}, done)));
  EXPECT_FALSE(NameIsHeld());
  const v1::Actor killed = Must(CALL(v1::Actor, actors().AsyncGet("a", done)));
  EXPECT_EQ(killed.death_cause().ShortDebugString(), "reason: REASON_KILLED message: \"enough\"");
  EXPECT_EQ(Must(CALL(Revision, actors().AsyncKill("a", done))), killed.revision());
  actor_.set_id("c");
  actor_.clear_namespace_();
  EXPECT_OK(Register());
}

TEST_F(ActorsTest, ItRestartsUntilItsRestartsAreUsedAndKeepsItsNameUntilItsOwnerGoes) {
  actor_.set_max_restarts(1);
  Must(Register());
  Recorder<v1::Actor> seen;
  FOLLOW(seen, actors().AsyncSubscribe("a", on_change, done));
  Fail("worker");
  EXPECT_EQ(Get().state(), kRestarting);
  EXPECT_FALSE(Get().has_address());
  ComeAliveOnNewWorker("second");
  EXPECT_FAILS(Update({.state = kRestarting}), kFailedPrecondition, "has used its 1 restarts");
  Fail("second", v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY);
  EXPECT_EQ(Get().num_restarts(), 1);
  EXPECT_EQ(Get().death_cause().message(), "worker 'second' exited with OUT_OF_MEMORY: boom");
  EXPECT_TRUE(NameIsHeld());

  Fail("owner");
  EXPECT_FALSE(NameIsHeld());
  EXPECT_EQ(Get().death_cause().reason(), Cause::REASON_OUT_OF_MEMORY);
  std::vector<v1::ActorState> states;
  for (const auto& change : seen.changes()) states.push_back(change.record.state());
  EXPECT_THAT(states, ElementsAre(kAlive, kRestarting, kAlive, kDead, kDead));
}

TEST_F(ActorsTest, AnIntendedExitIsNotRestarted) {
  actor_.set_max_restarts(-1);
  Must(Register());
  Fail("worker", v1::WORKER_EXIT_TYPE_INTENDED_USER_EXIT);
  EXPECT_EQ(Get().state(), kDead);
}

TEST_F(ActorsTest, AKillThatAllowsARestartCountsAsACrash) {
  actor_.set_max_restarts(1);
  Must(Register());
  for (const auto expected : {kRestarting, kDead}) {
    Must(CALL(Revision, actors().AsyncKill("a", {.allow_restart = true}, done)));
    EXPECT_EQ(Get().state(), expected);
  }
}

TEST_F(ActorsTest, ANodesDeathCostsOneRestartAndAPreemptionNone) {
  actor_.set_max_restarts(1);
  Must(Register());
  KillNode("node");
  EXPECT_EQ(Get().num_restarts(), 1);
  EXPECT_EQ(Get().death_cause().reason(), Cause::REASON_NODE_DIED);

  AddNode("spot");
  v1::Address address;
  address.set_node_id("spot");
  Must(Update({.state = kAlive, .address = address}));
  v1::NodeDrain drain;
  drain.set_reason(v1::NodeDrain::REASON_PREEMPTION);
  Must(CALL(Revision, store().Nodes().AsyncDrain("spot", drain, done)));
  KillNode("spot");
  EXPECT_EQ(Get().state(), kRestarting);
  EXPECT_EQ(Get().num_preemption_restarts(), 1);
  EXPECT_FAILS(Update({.state = kAlive, .address = address}), kFailedPrecondition, "is dead");
}

TEST_F(ActorsTest, ItGoesWithItsOwnerOrJobUnlessItIsDetached) {
  AddJob("j");
  actor_.clear_name();
  actor_.set_max_restarts(-1);
  actor_.set_job_id("j");
  actor_.set_id("owned");
  Must(Register());
  actor_.set_id("detached");
  actor_.set_detached(true);
  Must(Register());
  actor_.set_id("of-job");
  actor_.set_detached(false);
  actor_.clear_owner();
  Must(Register());
  const auto dead = [&] {
    return Ids(Must(CALL(Page<v1::Actor>, actors().AsyncList({.state = kDead}, {}, done))).items);
  };

  KillNode("home");
  EXPECT_THAT(dead(), ElementsAre("owned"));
  FinishJob("j");
  EXPECT_THAT(dead(), ElementsAre("of-job", "owned"));
  EXPECT_EQ(Get().death_cause().reason(), Cause::REASON_OWNER_DIED);
}

TEST_F(ActorsTest, ADetachedActorThatDiesFreesItsNameAtOnce) {
  actor_.set_detached(true);
  Must(Register());
  Fail("worker");
  EXPECT_TRUE(Get().destroyed());
  EXPECT_FALSE(NameIsHeld());
}

TEST_F(ActorsTest, OutOfScopeItComesBackByLineageWhileItHasRestarts) {
  actor_.set_max_restarts(1);
  Must(Register());
  Cause cause;
  cause.set_reason(Cause::REASON_OUT_OF_SCOPE);
  Must(Update({.state = kDead, .death_cause = cause}));
  Must(Update({.state = kRestarting}));
  EXPECT_EQ(Get().num_lineage_restarts(), 1);
  Must(Update({.state = kDead, .death_cause = cause}));
  EXPECT_TRUE(Get().destroyed());
  EXPECT_FAILS(Update({.state = kRestarting}), kFailedPrecondition, "DEAD and destroyed");
}

TEST_F(ActorsTest, UnsubscribeEndsJustThatActorsSubscription) {
  Recorder<v1::Actor> one;
  Recorder<v1::Actor> on_node;
  FOLLOW(one, actors().AsyncSubscribe("a", on_change, done));
  FOLLOW(on_node, actors().AsyncSubscribeAll({.node_id = "node"}, on_change, done));
  Must(CALL(void, actors().AsyncUnsubscribe("a", done)));
  Must(Register());
  EXPECT_THAT(one.Take(), IsEmpty());
  EXPECT_THAT(on_node.Take(), ElementsAre("put a"));
}

TEST_F(ActorsTest, TheLastCheckpointsAreKept) {
  actor_.set_max_checkpoints(2);
  Must(Register());
  EXPECT_FAILS(CALL(v1::ActorCheckpoint, actors().AsyncGetCheckpoint("a", done)), kNotFound);
  const std::string large(3 * kMiB, 'L');
  const uint64_t first = Must(Checkpoint(large));
  const uint64_t second = Must(Checkpoint("two"));
  const auto get = [&](uint64_t id) {
    return CALL(v1::ActorCheckpoint, actors().AsyncGetCheckpoint("a", id, done));
  };
  EXPECT_TRUE(Must(get(first)).data() == large);
  Must(Checkpoint("three"));

  EXPECT_FAILS(get(first), kNotFound, "has no checkpoint");
  EXPECT_EQ(Must(get(0)).data(), "three");
  const auto listed =
      Must(CALL(Page<v1::ActorCheckpoint>, actors().AsyncListCheckpoints("a", {}, done)));
  ASSERT_EQ(listed.items.size(), 2);
  EXPECT_EQ(listed.items[0].id(), second);
  EXPECT_EQ(listed.items[0].data(), "");
  EXPECT_EQ(Get().checkpoint_bytes(), 8);
  EXPECT_EQ(Rows("chunks"), 0);
}

TEST_F(ActorsTest, AnEarlierIncarnationCannotCheckpoint) {
  actor_.set_max_restarts(1);
  Must(Register());
  Fail("worker");
  EXPECT_FAILS(Checkpoint("stale", {.if_num_restarts = 0}), kAborted, "restarted 1 times");
  EXPECT_OK(Checkpoint("fresh", {.if_num_restarts = 1}));
}

TEST_F(ActorsTest, CheckpointsCountTowardsTheLimitOfDeadActorsAndGoWithThem) {
  options_.dead_actors.bytes = 10 * kKiB;
  RestartServer();
  Must(Register());
  Must(Checkpoint(std::string(20 * kKiB, 'x')));
  Must(CALL(Revision, actors().AsyncKill("a", done)));
  EXPECT_EQ(Rows("actors") + Rows("actor_checkpoints"), 0);
}

}  // namespace
}  // namespace gcs
