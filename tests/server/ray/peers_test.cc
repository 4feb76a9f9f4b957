#include "ray/raylet.pb.h"
#include "server/ray/convert/records.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

constexpr char kWait[] = "WaitForActorRefDeleted 100";

// Raylet 1, and an owner with the number 100 on it.
class PeersTest : public RayTest {
 protected:
  void SetUp() override {
    RayTest::SetUp();
    Do(NewRaylet(1, 4));
    Do(NewJob(1));
  }

  void CreateActor() {
    Do(NewActor<wire::RegisterActorRequest>(1, AddressOf(1, 100)));
    Send(NewActor<wire::CreateActorRequest>(1, AddressOf(1, 100)));
  }
  std::string LeaseId() {
    return Unpack<wire::RequestWorkerLeaseRequest>(Find("RequestWorkerLease 1").request)
        .lease_spec()
        .lease_id();
  }
  void Prepare(int node) {
    wire::PrepareBundleResourcesReply reply;
    reply.set_success(true);
    Answer(absl::StrCat("PrepareBundleResources ", node), reply.SerializeAsString());
  }
  void AnswerReconcile(int node) {
    for (const char* method :
         {"NotifyGCSRestart ", "ReleaseUnusedActorWorkers ", "ReleaseUnusedBundles "}) {
      Answer(absl::StrCat(method, node));
    }
  }
  void LetRetriesHappen() { loop_.Advance(absl::Seconds(1)); }
};

TEST_F(PeersTest, NoErrorFromAnOwnerEndsItsActorButItsAnswerDoes) {
  CreateActor();
  for (int code = 1; code <= static_cast<int>(absl::StatusCode::kUnauthenticated); ++code) {
    Answer(kWait, absl::Status(static_cast<absl::StatusCode>(code), "no"));
    ASSERT_NE(Actor(1).state(), v1::ACTOR_STATE_DEAD) << code;
    LetRetriesHappen();
  }
  Answer(kWait);
  EXPECT_EQ(Actor(1).death_cause().reason(), v1::ActorDeathCause::REASON_REFERENCE_DELETED);
}

TEST_F(PeersTest, AnOwnerThatKeepsFailingIsDeadOnlyWhenItsRayletSaysSo) {
  CreateActor();
  for (int i = 0; i < 7; ++i) {
    Answer(kWait, Aborted("this is another worker"));
    LetRetriesHappen();
  }
  wire::IsLocalWorkerDeadReply dead;
  dead.set_is_dead(true);
  Answer("IsLocalWorkerDead 1", dead.SerializeAsString());
  EXPECT_EQ(Actor(1).death_cause().reason(), v1::ActorDeathCause::REASON_OWNER_DIED);
}

TEST_F(PeersTest, ARayletIsNotAskedAboutADriver) {
  wire::AddWorkerInfoRequest driver;
  *driver.mutable_worker_data()->mutable_worker_address() = AddressOf(1, 100);
  driver.mutable_worker_data()->set_worker_type(wire::DRIVER);
  Do(driver);
  CreateActor();
  for (int i = 0; i < 7; ++i) {
    Answer(kWait, Unavailable("too busy"));
    LetRetriesHappen();
  }
  EXPECT_THAT(Open(), ElementsAre("RequestWorkerLease 1", kWait));
}

TEST_F(PeersTest, ALeaseRequestOfUnknownFateIsSentAgainUnderItsId) {
  CreateActor();
  const std::string id = LeaseId();
  for (const absl::StatusOr<std::string>& failure : std::vector<absl::StatusOr<std::string>>{
           absl::CancelledError(), absl::InternalError(""), Exhausted(""), std::string("\xff")}) {
    Answer("RequestWorkerLease 1", failure);
    LetRetriesHappen();
    EXPECT_EQ(LeaseId(), id);
  }
}

TEST_F(PeersTest, ARefusedLeaseRequestIsCancelledBeforeAnotherIsMade) {
  CreateActor();
  const std::string id = LeaseId();
  Answer("RequestWorkerLease 1", Aborted("no"));
  LetRetriesHappen();
  ASSERT_THAT(Open(), ElementsAre(kWait, "CancelWorkerLease 1"));
  EXPECT_EQ(Unpack<wire::CancelWorkerLeaseRequest>(Find("CancelWorkerLease 1").request).lease_id(),
            id);
  Answer("CancelWorkerLease 1");
  LetRetriesHappen();
  EXPECT_NE(LeaseId(), id);
}

TEST_F(PeersTest, APreparedGroupLeavesANodeThatHasStoppedAndIsReleasedThereIfItReturns) {
  Do(NewGroup(1, 1, wire::PACK));
  Prepare(1);
  Do(NewRaylet(2, 4));
  RestartServer();
  AnswerReconcile(2);
  Answer("CommitBundleResources 1", Unavailable("Connection refused"));
  EXPECT_EQ(Group(1).state(), v1::PLACEMENT_GROUP_STATE_RESCHEDULING);
  LetRetriesHappen();
  Prepare(2);
  Answer("CommitBundleResources 2");
  EXPECT_EQ(Group(1).state(), v1::PLACEMENT_GROUP_STATE_CREATED);

  for (int i = 0; i < 20; ++i) {
    Answer("RemovePlacementGroupBundles 1", Unavailable("Connection refused"));
    LetRetriesHappen();
  }
  Answer("RemovePlacementGroupBundles 1");
  EXPECT_EQ(Group(1).bundles(0).node_id(), IdOf(kNodeId, 2));
}

TEST_F(PeersTest, APrepareThatMayArriveAfterItsReleaseIsUndoneLater) {
  Do(NewGroup(1, 1, wire::PACK));
  Do(EndOfGroup(1));
  Answer("PrepareBundleResources 1", absl::DeadlineExceededError(""));
  Answer("RemovePlacementGroupBundles 1");
  loop_.Advance(absl::Seconds(11));
  EXPECT_THAT(Open(), testing::Contains("ReleaseUnusedBundles 1"));
}

TEST_F(PeersTest, OnlyCallsThatAPeerHoldsOpenHaveNoDeadline) {
  Do(NewGroup(1, 1, wire::PACK));
  CreateActor();
  LetRetriesHappen();
  for (const char* call : {"PrepareBundleResources 1", "GetResourceLoad 1"}) {
    EXPECT_LT(Find(call).timeout, absl::Minutes(1)) << call;
  }
  for (const char* call : {kWait, "RequestWorkerLease 1"})
    EXPECT_EQ(Find(call).timeout, absl::InfiniteDuration()) << call;
}

}  // namespace
}  // namespace gcs::ray
