#include "accessors/node_handler.h"

#include "accessors/actor_info_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

struct Handler : NodeHandler {
  void LeaseWorker(const v1::LeaseWorker& /*request*/, Callback<v1::LeaseResult> done) override {
    calls.emplace_back("lease");
    finish_lease = std::move(done);
  }
  void CancelLease(const std::string& /*lease_id*/) override { calls.emplace_back("cancel"); }
  void StartActor(const v1::Actor& /*actor*/, StatusCallback done) override {
    calls.emplace_back("start");
    done(start_status);
  }
  void StopWorker(const v1::StopWorker& /*request*/, StatusCallback done) override {
    calls.emplace_back("stop");
    done({});
  }
  void Reconcile(const v1::Reconcile& /*known*/, StatusCallback done) override {
    calls.emplace_back("reconcile");
    done({});
  }

  std::vector<std::string> calls;
  Callback<v1::LeaseResult> finish_lease;
  absl::Status start_status;
};

class NodeHandlerTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    AddNode("n");
    v1::Actor actor;
    actor.set_id("a");
    actor.set_detached(true);
    Must(CALL(Revision, store().Actors().AsyncCreate(actor, done)));
  }
  void Serve() {
    Must(CALL(void, Keep(store().Nodes().AsyncServe("n", handler_, done))));
    AwaitReconnect();
  }
  void Grant(const std::string& worker_id) {
    v1::LeaseResult result;
    result.mutable_grant()->mutable_address()->set_worker_id(worker_id);
    std::exchange(handler_->finish_lease, nullptr)(result);
    AwaitReconnect();
  }
  v1::Actor Actor() { return Must(CALL(v1::Actor, store().Actors().AsyncGet("a", done))); }

  const std::shared_ptr<Handler> handler_ = std::make_shared<Handler>();
};

TEST_F(NodeHandlerTest, ANodeIsAskedOnlyOnceItServesAndAStopEndsTheWorker) {
  EXPECT_EQ(Rows("node_commands"), 0);
  Serve();
  Grant("w");
  Must(CALL(Revision, store().Actors().AsyncKill("a", done)));
  EXPECT_THAT(handler_->calls, ElementsAre("lease", "start", "stop"));
  EXPECT_EQ(Must(CALL(v1::Worker, store().Workers().AsyncGet("w", done))).state(),
            v1::WORKER_STATE_DEAD);
  EXPECT_EQ(Rows("node_commands"), 0);
}

TEST_F(NodeHandlerTest, ABrokenStreamNeitherRepeatsACommandNorLosesItsResult) {
  Serve();
  network_.partitioned = true;
  network_.BreakStreams();
  Grant("w");
  loop_.Advance(absl::Minutes(2));
  network_.partitioned = false;
  AwaitReconnect();
  EXPECT_THAT(handler_->calls, ElementsAre("lease", "start"));
  EXPECT_EQ(Actor().state(), v1::ACTOR_STATE_ALIVE);
}

TEST_F(NodeHandlerTest, AfterARestartTheOldLeaseIsCancelledAndItsResultIgnored) {
  Serve();
  const Callback<v1::LeaseResult> old = handler_->finish_lease;
  RestartServer();
  AwaitReconnect();
  EXPECT_THAT(handler_->calls, ElementsAre("lease", "cancel", "reconcile", "lease"));
  old(absl::CancelledError("cancelled"));
  Grant("w");
  EXPECT_EQ(Actor().address().worker_id(), "w");
}

TEST_F(NodeHandlerTest, AnUnfitGrantDestroysTheActorAndSaysWhy) {
  Serve();
  Grant("");
  EXPECT_THAT(Actor().death_cause().message(), HasSubstr("worker id is empty"));
}

TEST_F(NodeHandlerTest, AnErrorThatIsNotTextStillArrives) {
  Serve();
  handler_->start_status = absl::InternalError("\xff is not text");
  Grant("w");
  EXPECT_EQ(Actor().death_cause().message(), "\\xff is not text");
}

TEST_F(NodeHandlerTest, ADeadNodesCommandsAreDropped) {
  Serve();
  KillNode("n");
  EXPECT_EQ(Rows("node_commands"), 0);
  EXPECT_EQ(Rows("open_leases"), 0);
}

TEST_F(NodeHandlerTest, AnUnknownNodeCannotBeServed) {
  EXPECT_FAILS(
      CALL(void, Keep(store().Nodes().AsyncServe("typo", std::make_shared<Handler>(), done))),
      kNotFound, "node 'typo'");
}

}  // namespace
}  // namespace gcs
