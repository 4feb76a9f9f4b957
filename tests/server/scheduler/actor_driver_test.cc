#include "accessors/job_info_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "tests/support/scheduler_test.h"

namespace gcs {
namespace {

using Cause = v1::ActorDeathCause;

class ActorDriverTest : public SchedulerTest {
 protected:
  void SetUp() override {
    SchedulerTest::SetUp();
    AddHost("a");
  }

  void RunOn(const std::string& node_id, const std::string& worker_id) {
    Answer(Take("lease_worker " + node_id), Grant(worker_id));
    Agree("start_actor " + node_id);
  }
  void Kill(bool allow_restart = false) {
    Must(CALL(Revision, store().Actors().AsyncKill("actor", {allow_restart}, done)));
  }
  void FailWorker(const std::string& id) {
    Must(CALL(Revision, store().Workers().AsyncReportFailure(id, {}, done)));
  }
  static v1::NodeCommandResult RedirectTo(const std::string& node_id) {
    v1::NodeCommandResult result;
    result.mutable_lease()->set_redirect_node_id(node_id);
    return result;
  }
  static v1::Actor Restartable() {
    v1::Actor actor = NewActor();
    actor.set_max_restarts(1);
    return actor;
  }
};

TEST_F(ActorDriverTest, AnActorIsLeasedStartedAndAlive) {
  Create(NewActor());
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_PENDING_CREATION);
  RunOn("a", "w");
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_ALIVE);
  EXPECT_EQ(Actor().address().node_id(), "a");
  EXPECT_EQ(Must(CALL(v1::Worker, store().Workers().AsyncGet("w", done))).node_id(), "a");
  EXPECT_EQ(Rows("open_leases"), 0);
  EXPECT_FAILS(CALL(Revision, store().Actors().AsyncUpdate("actor", {}, done)), kFailedPrecondition,
               "managed by the server");
}

TEST_F(ActorDriverTest, NothingIsAskedOfANodeWithoutTheLease) {
  Create(NewActor());
  Sent lease = Take("lease_worker a");
  storage_.lease_is_valid = false;
  Answer(std::move(lease), Grant("w"));
  LetRetriesHappen();
  EXPECT_THAT(Open(), IsEmpty());
  storage_.lease_is_valid = true;
  LetRetriesHappen();
  EXPECT_THAT(Open(), ElementsAre("start_actor a"));
}

TEST_F(ActorDriverTest, WhatTheLastLeaderHadSentIsUndoneAgainOnceTheNodeIsQuiet) {
  Create(NewActor());
  const std::string late_id = Take("lease_worker a").command.lease_worker().lease_id();
  storage_.is_shared = true;
  RestartServer();
  Agree("reconcile a");
  LetRetriesHappen();
  Sent lease = Take("lease_worker a");
  Answer(std::move(lease), Grant("w"));
  Agree("start_actor a");
  loop_.Advance(absl::Seconds(10));
  EXPECT_EQ(Take("cancel_lease a").command.cancel_lease().lease_id(), late_id);
  EXPECT_THAT(Take("reconcile a").command.reconcile().worker_ids(), ElementsAre("w"));
}

// The lease may wait for the very worker that the last leader has leaked.
TEST_F(ActorDriverTest, ALeaseThatWaitsDoesNotPutOffTheUndoingForEver) {
  storage_.is_shared = true;
  RestartServer();
  Agree("reconcile a");
  Create(NewActor());
  Sent lease = Take("lease_worker a");
  loop_.Advance(absl::Seconds(10));
  EXPECT_EQ(Take("cancel_lease a").command.cancel_lease().lease_id(),
            lease.command.lease_worker().lease_id());

  Answer(std::move(lease));
  LetRetriesHappen();
  EXPECT_THAT(Open(), ElementsAre("reconcile a"));
  Agree("reconcile a");
  LetRetriesHappen();
  RunOn("a", "w");
  EXPECT_EQ(Actor().num_restarts(), 0);
}

TEST_F(ActorDriverTest, ANodeThatKeepsALeaseOpenIsGivenWorkAgainAfterAPause) {
  storage_.is_shared = true;
  RestartServer();
  Agree("reconcile a");
  Create(NewActor());
  const Sent lease = Take("lease_worker a");
  loop_.Advance(absl::Seconds(10));
  Take("cancel_lease a");
  v1::Actor second = NewActor();
  second.set_id("second");
  Create(second);
  EXPECT_THAT(Open(), IsEmpty());
  loop_.Advance(absl::Seconds(6));
  EXPECT_THAT(Open(), ElementsAre("lease_worker a"));
}

TEST_F(ActorDriverTest, NothingIsAskedOfANodeBeforeItIsStored) {
  storage_.Hold();
  START(Revision, store().Actors().AsyncCreate(NewActor(), done));
  EXPECT_THAT(Open(), IsEmpty());
  storage_.Release();
  Sent lease = Take("lease_worker a");
  storage_.Hold();
  Answer(std::move(lease), Grant("w"));
  EXPECT_THAT(Open(), IsEmpty());
  storage_.Release();
  EXPECT_THAT(Open(), ElementsAre("start_actor a"));
}

TEST_F(ActorDriverTest, ARedirectIsFollowedAndARejectionStartsAgain) {
  places_actors_ = true;
  AddHost("b");
  v1::Actor actor = NewActor();
  actor.set_preferred_node_id("a");
  Create(actor);
  Answer(Take("lease_worker a"), RedirectTo("b"));
  Sent second = Take("lease_worker b");
  EXPECT_TRUE(second.command.lease_worker().redirected());
  Answer(std::move(second));
  LetRetriesHappen();
  RunOn("a", "w");
  EXPECT_EQ(Actor().num_restarts(), 0);
}

TEST_F(ActorDriverTest, ARedirectToADeadNodeIsRetriedAfterAPause) {
  Create(NewActor());
  Answer(Take("lease_worker a"), RedirectTo("gone"));
  EXPECT_THAT(Open(), IsEmpty());
  LetRetriesHappen();
  EXPECT_THAT(Open(), ElementsAre("lease_worker a"));
}

TEST_F(ActorDriverTest, TheDeathOfANodeThatWasOnlyAskedCostsNoRestart) {
  Create(NewActor());
  KillHost("a");
  AddHost("b");
  LetRetriesHappen();
  RunOn("b", "w");
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_ALIVE);
}

TEST_F(ActorDriverTest, AGrantOfAWorkerThatHasDiedCostsNoRestart) {
  Create(NewActor());
  AddWorker("w", "a");
  FailWorker("w");
  Answer(Take("lease_worker a"), Grant("w"));
  LetRetriesHappen();
  RunOn("a", "w2");
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_ALIVE);
}

TEST_F(ActorDriverTest, AnActorWaitsForANodeWithRoomAndTheRightLabels) {
  v1::Actor first = NewActor({{"CPU", 3}});
  (*first.mutable_label_selector())["zone"] = "in(x,y)";
  Create(first);
  EXPECT_THAT(Open(), IsEmpty());
  AddHost("b", {{"CPU", 4}}, {{"zone", "y"}});
  LetRetriesHappen();
  RunOn("b", "w");

  v1::Actor second = first;
  second.set_id("second");
  Create(second);
  LetRetriesHappen();
  EXPECT_THAT(Open(), IsEmpty());
  Kill();
  LetRetriesHappen();
  EXPECT_THAT(Open(), testing::UnorderedElementsAre("stop_worker b", "lease_worker b"));
}

TEST_F(ActorDriverTest, AKillCancelsTheLeaseAndAGrantThatCrossesItIsStopped) {
  Create(NewActor());
  Sent lease = Take("lease_worker a");
  Kill();
  EXPECT_EQ(Take("cancel_lease a").command.cancel_lease().lease_id(),
            lease.command.lease_worker().lease_id());
  Answer(std::move(lease), Grant("w"));
  const v1::StopWorker stop = Take("stop_worker a").command.stop_worker();
  EXPECT_EQ(stop.worker_id(), "w");
  EXPECT_FALSE(stop.has_actor());
  EXPECT_TRUE(Actor().death_cause().never_started());
  EXPECT_THAT(Open(), IsEmpty());
}

TEST_F(ActorDriverTest, TheOwnersDeathDuringConstructionStopsTheWorkerForGood) {
  AddWorker("owner", "a");
  v1::Actor actor = Restartable();
  actor.set_detached(false);
  actor.mutable_owner()->set_worker_id("owner");
  Create(actor);
  Answer(Take("lease_worker a"), Grant("w"));
  Sent start = Take("start_actor a");
  FailWorker("owner");
  EXPECT_TRUE(Take("stop_worker a").command.stop_worker().force());
  Answer(std::move(start));
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_DEAD);
  EXPECT_EQ(Actor().death_cause().reason(), Cause::REASON_OWNER_DIED);
  EXPECT_THAT(Open(), IsEmpty());
}

TEST_F(ActorDriverTest, ALateAnswerFromAnEarlierIncarnationIsIgnored) {
  Create(Restartable());
  Answer(Take("lease_worker a"), Grant("w1"));
  Sent first_start = Take("start_actor a");
  FailWorker("w1");
  Answer(Take("lease_worker a"), Grant("w2"));
  Answer(std::move(first_start));
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_RESTARTING);
  Agree("start_actor a");
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_ALIVE);
  EXPECT_EQ(Actor().earlier_addresses(0).worker_id(), "w1");
}

TEST_F(ActorDriverTest, AConstructorThatFailsBecauseItsWorkerDiedIsACrash) {
  Create(Restartable());
  Answer(Take("lease_worker a"), Grant("w"));
  Sent start = Take("start_actor a");
  Kill(/*allow_restart=*/true);
  Answer(std::move(start), Failure("its worker was stopped"));
  FailWorker("w");
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_RESTARTING);
}

TEST_F(ActorDriverTest, AStopIsRepeatedUntilTheWorkerHasEnded) {
  Create(NewActor());
  RunOn("a", "w");
  Kill();
  Answer(Take("stop_worker a"), Failure("not now"));
  LetRetriesHappen();
  Agree("stop_worker a");
  LetRetriesHappen();
  Agree("stop_worker a");
  FailWorker("w");
  LetRetriesHappen();
  EXPECT_THAT(Open(), IsEmpty());
}

TEST_F(ActorDriverTest, ARefusalOrAFailedConstructorDestroysTheActor) {
  Create(Restartable());
  v1::NodeCommandResult refusal;
  refusal.mutable_lease()->mutable_refusal()->set_message("no such class");
  Answer(Take("lease_worker a"), refusal);
  EXPECT_EQ(Actor().death_cause().reason(), Cause::REASON_UNSCHEDULABLE);

  v1::Actor other = Restartable();
  other.set_id("other");
  Create(other);
  Answer(Take("lease_worker a"), Grant("w"));
  Answer(Take("start_actor a"), Failure("it threw"));
  EXPECT_EQ(Actor("other").death_cause().message(), "it threw");
  EXPECT_THAT(Open(), ElementsAre("stop_worker a"));
}

TEST_F(ActorDriverTest, AKillThatAllowsARestartWaitsForTheWorkerToEndAndSurvivesACrash) {
  Create(Restartable());
  RunOn("a", "w");
  Kill(/*allow_restart=*/true);
  EXPECT_THAT(Open(), ElementsAre("stop_worker a"));
  RestartServer();
  Agree("reconcile a");
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_ALIVE);
  v1::NodeCommandResult ended;
  ended.set_worker_ended(true);
  Answer(Take("stop_worker a"), ended);
  RunOn("a", "w2");
  EXPECT_EQ(Actor().num_restarts(), 1);
}

TEST_F(ActorDriverTest, ARestartedServerReconcilesBeforeItLeasesAndStartsAgain) {
  v1::Actor actor = NewActor();
  for (const std::string id : {"alive", "killed", "starting"}) {
    actor.set_id(id);
    Create(actor);
    Answer(Take("lease_worker a"), Grant(id + "-worker"));
    if (id != "starting") Agree("start_actor a");
  }
  Must(CALL(Revision, store().Actors().AsyncKill("killed", done)));
  Create(NewActor());
  const std::string lease_id = Take("lease_worker a").command.lease_worker().lease_id();

  RestartServer();
  Sent reconcile = Take("reconcile a");
  EXPECT_THAT(reconcile.command.reconcile().worker_ids(),
              ElementsAre("alive-worker", "starting-worker"));
  EXPECT_THAT(reconcile.command.reconcile().abandoned_lease_ids(), ElementsAre(lease_id));
  EXPECT_EQ(Take("start_actor a").command.start_actor().actor().id(), "starting");
  EXPECT_EQ(Take("stop_worker a").command.stop_worker().worker_id(), "killed-worker");
  EXPECT_THAT(Open(), IsEmpty());
  Answer(std::move(reconcile));
  LetRetriesHappen();
  RunOn("a", "w");
  EXPECT_EQ(Rows("open_leases"), 0);
}

TEST_F(ActorDriverTest, APreemptedActorRestartsWithoutUsingARestart) {
  Create(Restartable());
  RunOn("a", "w");
  v1::NodeDrain drain;
  drain.set_reason(v1::NodeDrain::REASON_PREEMPTION);
  Must(CALL(Revision, store().Nodes().AsyncDrain("a", drain, done)));
  EXPECT_TRUE(Actor().preempted());
  AddHost("b");
  FailWorker("w");
  RunOn("b", "w2");
  EXPECT_FALSE(Actor().preempted());
  EXPECT_EQ(Actor().num_preemption_restarts(), 1);
}

TEST_F(ActorDriverTest, AFinishedJobIsKeptWhileItHasActors) {
  options_.finished_jobs.rows = 0;
  RestartServer();
  AddJob("job");
  v1::Actor actor = NewActor();
  actor.set_job_id("job");
  Create(actor);
  FinishJob("job");
  EXPECT_TRUE(Must(CALL(v1::Job, store().Jobs().AsyncGet("job", done))).has_actors());
  Kill();
  EXPECT_EQ(Rows("jobs"), 0);
}

TEST_F(ActorDriverTest, WaitingEndsWithLifeOrDeath) {
  const Pending<v1::Actor> alive;
  Keep(store().Actors().AsyncWaitUntilAlive("actor", alive.callback()));
  Create(NewActor());
  EXPECT_FALSE(alive.done());
  RunOn("a", "w");
  EXPECT_EQ(Must(alive.result()).address().worker_id(), "w");
  Kill();
  EXPECT_FAILS(CALL(v1::Actor, Keep(store().Actors().AsyncWaitUntilAlive("actor", done))),
               kFailedPrecondition, "dead");
}

}  // namespace
}  // namespace gcs
