#include "accessors/node_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "tests/support/scheduler_test.h"

namespace gcs {
namespace {

constexpr auto kPack = v1::PLACEMENT_STRATEGY_PACK;
constexpr auto kStrictSpread = v1::PLACEMENT_STRATEGY_STRICT_SPREAD;
constexpr auto kPending = v1::PLACEMENT_GROUP_STATE_PENDING;
constexpr auto kPrepared = v1::PLACEMENT_GROUP_STATE_PREPARED;
constexpr auto kCreated = v1::PLACEMENT_GROUP_STATE_CREATED;
constexpr auto kRescheduling = v1::PLACEMENT_GROUP_STATE_RESCHEDULING;
constexpr auto kRemoved = v1::PLACEMENT_GROUP_STATE_REMOVED;

class GroupDriverTest : public SchedulerTest {
 protected:
  void SetUp() override {
    SchedulerTest::SetUp();
    AddHost("a");
    AddHost("b");
  }

  void CreatePair() { Create(NewGroup(kStrictSpread, {1, 1})); }
  void PreparePair() {
    CreatePair();
    Agree("prepare_bundles a");
    Agree("prepare_bundles b");
  }
  absl::Status TryToCreate(const v1::PlacementGroup& group) {
    return CALL(Revision, store().PlacementGroups().AsyncCreate(group, done)).status();
  }
};

TEST_F(GroupDriverTest, NoNodeCommitsBeforeAllHavePreparedAndThatIsStored) {
  CreatePair();
  Agree("prepare_bundles a");
  EXPECT_EQ(Group().state(), kPending);
  storage_.Hold();
  Agree("prepare_bundles b");
  EXPECT_THAT(Open(), IsEmpty());
  storage_.Release();
  Agree("commit_bundles a");
  EXPECT_EQ(Group().state(), kPrepared);
  Agree("commit_bundles b");
  EXPECT_EQ(Group().state(), kCreated);
  EXPECT_THAT(NodesOfGroup(), ElementsAre("a", "b"));
  EXPECT_EQ(Group().attempts(), 1);
}

TEST_F(GroupDriverTest, ARefusalReleasesTheOthersAndTheNextTryAvoidsThatNode) {
  AddHost("c", {{"CPU", 2}});
  CreatePair();
  Agree("prepare_bundles a");
  Answer(Take("prepare_bundles b"), Failure("busy"));
  LetRetriesHappen();
  Sent release = Take("release_bundles a");
  EXPECT_THAT(Open(), testing::Not(testing::Contains("prepare_bundles a")));
  Answer(Take("prepare_bundles b"), Failure("busy"));
  Answer(std::move(release));
  AgreeToAll();
  LetRetriesHappen();
  AgreeToAll();
  EXPECT_THAT(NodesOfGroup(), ElementsAre("a", "c"));
}

TEST_F(GroupDriverTest, APrepareWhoseOutcomeIsUnknownIsReleased) {
  Create(NewGroup(kPack, {1}));
  Answer(Take("prepare_bundles a"), absl::UnavailableError("lost"));
  EXPECT_THAT(Open(), ElementsAre("release_bundles a"));
}

TEST_F(GroupDriverTest, RemovalDuringPrepareReleasesOnceTheNodesHaveAnswered) {
  CreatePair();
  Agree("prepare_bundles a");
  RemoveGroup();
  EXPECT_THAT(Open(), ElementsAre("prepare_bundles b"));
  Agree("prepare_bundles b");
  EXPECT_THAT(Open(), ElementsAre("release_bundles a", "release_bundles b"));
  AgreeToAll();
  LetRetriesHappen();
  EXPECT_THAT(Open(), IsEmpty());
  EXPECT_EQ(Group().state(), kRemoved);
}

TEST_F(GroupDriverTest, RemovalDuringCommitReleasesAfterIt) {
  PreparePair();
  RemoveGroup();
  EXPECT_THAT(Open(), ElementsAre("commit_bundles a", "commit_bundles b"));
  Agree("commit_bundles a");
  Agree("commit_bundles b");
  EXPECT_THAT(Open(), ElementsAre("release_bundles a", "release_bundles b"));
  EXPECT_EQ(Group().state(), kRemoved);
}

TEST_F(GroupDriverTest, ANodeThatDiesAfterItsCommitIsNotCounted) {
  PreparePair();
  Agree("commit_bundles a");
  KillHost("a");
  Agree("commit_bundles b");
  EXPECT_EQ(Group().state(), kRescheduling);
  EXPECT_THAT(NodesOfGroup(), ElementsAre("", "b"));
}

TEST_F(GroupDriverTest, OnlyLostBundlesArePlacedAgain) {
  CreatePair();
  AgreeToAll();
  KillHost("a");
  EXPECT_EQ(Group().obstacle(), v1::PlacementGroup::OBSTACLE_INFEASIBLE);
  AddHost("c");
  LetRetriesHappen();
  Agree("prepare_bundles c");
  Agree("commit_bundles c");
  EXPECT_THAT(Open(), IsEmpty());
  EXPECT_EQ(Group().state(), kCreated);
  EXPECT_THAT(NodesOfGroup(), ElementsAre("c", "b"));
}

TEST_F(GroupDriverTest, AGroupDoesNotCountOnWhatAnotherIsTakingOrHasNotYetFreed) {
  Create(NewGroup(kPack, {4, 4}));
  v1::PlacementGroup second = NewGroup(kPack, {1});
  second.set_id("second");
  Create(second);
  EXPECT_EQ(Group("second").obstacle(), v1::PlacementGroup::OBSTACLE_NO_RESOURCES);
  AgreeToAll();
  RemoveGroup();
  LetRetriesHappen();
  EXPECT_THAT(Open(), ElementsAre("release_bundles a", "release_bundles b"));
  Agree("release_bundles b");
  LetRetriesHappen();
  Agree("prepare_bundles b");
}

TEST_F(GroupDriverTest, ReportsAndDrainsKeepBundlesAway) {
  Must(CALL(void, store().Nodes().AsyncReportResources("a", {{"CPU", 0.5}}, done)));
  Must(CALL(Revision, store().Nodes().AsyncDrain("b", {}, done)));
  Create(NewGroup(kPack, {1}));
  EXPECT_THAT(Open(), IsEmpty());
  Must(CALL(void, store().Nodes().AsyncReportResources("a", {{"CPU", 1}}, done)));
  LetRetriesHappen();
  EXPECT_THAT(Open(), ElementsAre("prepare_bundles a"));
}

TEST_F(GroupDriverTest, ACrashDuringPrepareLeavesNothingListedAndStartsAgain) {
  CreatePair();
  RestartServer();
  Sent reconcile = Take("reconcile a");
  EXPECT_THAT(reconcile.command.reconcile().groups(), IsEmpty());
  Agree("reconcile b");
  LetRetriesHappen();
  EXPECT_THAT(Open(), IsEmpty());
  Answer(std::move(reconcile));
  LetRetriesHappen();
  AgreeToAll();
  EXPECT_EQ(Group().state(), kCreated);
}

TEST_F(GroupDriverTest, ACrashDuringCommitCommitsAgain) {
  PreparePair();
  RestartServer();
  EXPECT_EQ(Take("reconcile a").command.reconcile().groups(0).group_id(), "group");
  Agree("commit_bundles a");
  Agree("commit_bundles b");
  EXPECT_EQ(Group().state(), kCreated);
}

TEST_F(GroupDriverTest, AGroupEndsWhenItsJobAndItsCreatorBothHave) {
  AddJob("job");
  Create(NewActor());
  v1::PlacementGroup group = NewGroup(kPack, {1});
  group.set_detached(false);
  group.set_job_id("job");
  group.set_creator_actor_id("actor");
  group.set_name("name");
  Create(group);
  FinishJob("job");
  EXPECT_OK(CALL(v1::PlacementGroup, store().PlacementGroups().AsyncGetByName("", "name", done)));
  Must(CALL(Revision, store().Actors().AsyncKill("actor", done)));
  EXPECT_EQ(Group().state(), kRemoved);
  EXPECT_FAILS(CALL(v1::PlacementGroup, store().PlacementGroups().AsyncGetByName("", "name", done)),
               kNotFound);
}

TEST_F(GroupDriverTest, AnActorWaitsForItsBundleAndIsDestroyedWithTheGroup) {
  CreatePair();
  v1::Actor actor = NewActor({{"CPU", 1}});
  actor.set_group_id("group");
  actor.set_bundle_index(1);
  actor.set_max_restarts(-1);
  Create(actor);
  for (const char* step : {"prepare_bundles a", "prepare_bundles b", "commit_bundles a"})
    Agree(step);
  EXPECT_THAT(Open(), ElementsAre("commit_bundles b"));
  Agree("commit_bundles b");
  LetRetriesHappen();
  Answer(Take("lease_worker b"), Grant("w"));
  Agree("start_actor b");
  RemoveGroup();
  EXPECT_EQ(Actor().death_cause().reason(), v1::ActorDeathCause::REASON_GROUP_REMOVED);
  EXPECT_THAT(Open(), testing::Contains("stop_worker b"));
}

TEST_F(GroupDriverTest, RemovedGroupsAreBounded) {
  options_.removed_groups.rows = 1;
  RestartServer();
  for (const char* id : {"one", "two", "three"}) {
    v1::PlacementGroup group = NewGroup(kPack, {100});
    group.set_id(id);
    Create(group);
    RemoveGroup(id);
  }
  EXPECT_EQ(Rows("groups"), 1);
  EXPECT_EQ(Group("three").state(), kRemoved);
}

TEST_F(GroupDriverTest, AGroupThatTakesOverAnIdIsNotGivenTheOldOnesPlacement) {
  options_.removed_groups.rows = 0;
  RestartServer();
  AgreeToAll();
  Create(NewGroup(kPack, {1, 1, 1}));
  Sent old = Take("prepare_bundles a");
  RemoveGroup();
  Create(NewGroup(kPack, {1}));
  Answer(std::move(old));
  EXPECT_EQ(Take("release_bundles a").command.release_bundles().bundles_size(), 3);
  EXPECT_EQ(Group().state(), kPending);
}

TEST_F(GroupDriverTest, WaitingEndsWithCreationOrRemoval) {
  const Pending<v1::PlacementGroup> ready;
  Keep(store().PlacementGroups().AsyncWaitUntilReady("group", ready.callback()));
  PreparePair();
  EXPECT_FALSE(ready.done());
  AgreeToAll();
  EXPECT_OK(ready.result());
  RemoveGroup();
  EXPECT_FAILS(
      CALL(v1::PlacementGroup, Keep(store().PlacementGroups().AsyncWaitUntilReady("group", done))),
      kFailedPrecondition, "removed");
}

TEST_F(GroupDriverTest, BadGroupsAndBadActorsInThemAreRefused) {
  EXPECT_FAILS(TryToCreate(NewGroup(kPack, {})), kInvalidArgument, "1 to 10000 bundles");
  EXPECT_FAILS(TryToCreate(NewGroup(kPack, {-1})), kInvalidArgument, "resource 'CPU'");
  EXPECT_FAILS(TryToCreate(NewGroup(static_cast<v1::PlacementStrategy>(9), {1})), kInvalidArgument,
               "strategy");
  v1::PlacementGroup group = NewGroup(kPack, {1});
  group.set_name("name");
  Create(group);
  group.set_id("twin");
  EXPECT_FAILS(TryToCreate(group), kAlreadyExists, "belongs to group 'group'");
  group.set_detached(false);
  EXPECT_FAILS(TryToCreate(group), kInvalidArgument, "needs a job or a creator");

  v1::Actor actor = NewActor({{"CPU", 2}});
  actor.set_group_id("group");
  EXPECT_FAILS(CALL(Revision, store().Actors().AsyncCreate(actor, done)), kInvalidArgument,
               "has no bundle");
}

}  // namespace
}  // namespace gcs
