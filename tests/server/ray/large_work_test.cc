// Work that grows with the cluster comes out whole, and no turn of the loop does much of it.

#include "base/async/sliced_task.h"
#include "ray/actor.pb.h"
#include "ray/raylet.pb.h"
#include "ray/task_events.pb.h"
#include "server/app/core.h"
#include "server/ray/convert/records.h"
#include "server/ray/telemetry/recent_keys.h"
#include "server/schema/tasks.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

constexpr int kMany = 4 * TimeSlice::kMostSteps;

class LargeWorkTest : public RayTest {
 protected:
  void SetUp() override {
    RayTest::SetUp();
    Do(NewJob(1));
  }

  void AddRaylets(int count) {
    for (int node = 1; node <= count; ++node) Do(NewRaylet(node, 4));
  }

  template <typename Reply>
  Reply Ask(const google::protobuf::Message& request) {
    const OpenCall call = Send(request);
    Must(Outcome(call));
    return Unpack<Reply>(call->reply.value_or(""));
  }

  // Runs the loop while there is work, and gives the most that `count` has changed in one turn.
  int64_t LargestStep(const std::function<int64_t()>& count) {
    int64_t largest = 0;
    for (int64_t before = count(); loop_.Step();) {
      const int64_t after = count();
      largest = std::max(largest, std::abs(after - std::exchange(before, after)));
    }
    return largest;
  }

  static wire::AddTaskEventDataRequest RunningTasks(int first, int count) {
    wire::AddTaskEventDataRequest request;
    request.mutable_data()->set_job_id(IdOf(kJobId, 1));
    for (int number = first; number < first + count; ++number) {
      wire::TaskEvents& task = *request.mutable_data()->add_events_by_task();
      task.set_task_id(IdOf(kTaskId, number));
      task.set_job_id(IdOf(kJobId, 1));
      task.mutable_task_info()->set_name("work");
      (*task.mutable_state_updates()->mutable_state_ts_ns())[wire::RUNNING] = number + 1;
    }
    return request;
  }

  int64_t UnfinishedAttempts() {
    int64_t count = 0;
    core().tables().soft.ForEach(
        state::Selector{&control::kTaskEvents}.Where(control::kByOwnerJob, IdOf(kJobId, 1)),
        [&](const state::Row& /*row*/) { ++count; });
    return count;
  }
};

TEST_F(LargeWorkTest, TheCallsToADeadOwnerEndInSlices) {
  AddRaylets(1);
  for (int actor = 1; actor <= kMany; ++actor)
    Do(NewActor<wire::RegisterActorRequest>(actor, AddressOf(1, 100)));
  const OpenCall death = Begin(EndOfWorker(AddressOf(1, 100)));
  EXPECT_EQ(CountOpen("WaitForActorRefDeleted"), kMany);
  // A slice for the owner's calls, and one for its actors.
  EXPECT_LE(LargestStep([&] { return CountOpen("WaitForActorRefDeleted"); }),
            2 * TimeSlice::kMostSteps);
  Must(Outcome(death));
  EXPECT_EQ(CountOpen("WaitForActorRefDeleted"), 0);
  EXPECT_EQ(Actor(kMany).state(), v1::ACTOR_STATE_DEAD);
}

TEST_F(LargeWorkTest, AttemptsAreTakenInAndFailedInSlices) {
  const auto unfinished = [&] { return UnfinishedAttempts(); };
  const OpenCall report = Begin(RunningTasks(0, kMany));
  EXPECT_EQ(LargestStep(unfinished), TimeSlice::kMostSteps);
  Must(Outcome(report));
  EXPECT_EQ(unfinished(), kMany);

  Do(EndOfJob(1));
  loop_.Freeze(RayConfig().fail_tasks_after_job);
  EXPECT_EQ(LargestStep(unfinished), TimeSlice::kMostSteps);
  EXPECT_EQ(unfinished(), 0);
}

TEST_F(LargeWorkTest, FailingAJobsTasksWaitsForTheReportsThatHaveCome) {
  Do(EndOfJob(1));
  Begin(RunningTasks(0, kMany));
  loop_.Freeze(RayConfig().fail_tasks_after_job);
  loop_.RunUntilIdle();
  EXPECT_EQ(UnfinishedAttempts(), 0);
}

TEST_F(LargeWorkTest, AListingOffTheLoopWaitsOnlyForTheWritesToItsTable) {
  AddRaylets(300);
  storage_.Hold();
  Send(NewJob(2));
  EXPECT_EQ(Ask<wire::GetAllNodeInfoReply>(wire::GetAllNodeInfoRequest()).total(), 300);
  Send(NewRaylet(301, 4));
  const OpenCall listing = Send(wire::GetAllNodeInfoRequest());
  EXPECT_FALSE(listing->status);
  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_OK(Outcome(listing));
}

TEST_F(LargeWorkTest, AListingOfManyKeysShowsNoneThatIsNotStored) {
  for (uint64_t i = 0; i <= control::Context::kFewRows; ++i) Do(PutOf(absl::StrCat(i), ""));
  storage_.Hold();
  Send(PutOf("last", ""));
  const OpenCall listing = Send(wire::InternalKVKeysRequest());
  EXPECT_FALSE(listing->status);
  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_OK(Outcome(listing));
}

TEST_F(LargeWorkTest, ReportsKeepTheirOrderHoweverManyWait) {
  for (int number = 1; number <= 200; ++number) {
    wire::AddTaskEventDataRequest report = RunningTasks(0, 1);
    report.mutable_data()->mutable_events_by_task(0)->mutable_state_updates()->set_worker_pid(
        number);
    Begin(report);
  }
  loop_.RunUntilIdle();
  const auto listed = Ask<wire::GetTaskEventsReply>(wire::GetTaskEventsRequest());
  EXPECT_EQ(listed.events_by_task(0).state_updates().worker_pid(), 200);
}

TEST_F(LargeWorkTest, AnAttemptThatWasDroppedStaysDropped) {
  options_.task_events.rows = 10;
  RestartServer();
  Do(RunningTasks(0, 100));
  Do(RunningTasks(0, 100));
  const auto listed = Ask<wire::GetTaskEventsReply>(wire::GetTaskEventsRequest());
  EXPECT_EQ(listed.num_total_stored(), 10);
  EXPECT_EQ(listed.num_status_task_events_dropped(), 90);
  EXPECT_EQ(core().admin().stats.rows_evicted[control::kTaskEvents.id], 90);
}

TEST(RecentKeysTest, ItKeepsTheLatestAndForgetsTheOldest) {
  RecentKeys keys(10'000);
  for (int i = 0; i < 200'000; ++i) ASSERT_TRUE(keys.Insert(absl::StrCat(i)));
  const auto kept = [&](int first, int count) {
    int found = 0;
    for (int i = first; i < first + count; ++i) found += keys.Contains(absl::StrCat(i)) ? 1 : 0;
    return found;
  };
  EXPECT_EQ(kept(0, 10'000), 0);
  EXPECT_GT(kept(190'000, 10'000), 9'800);
  EXPECT_FALSE(keys.Insert("199999"));
}

TEST_F(LargeWorkTest, AGroupThatFitsIsPlacedBehindManyThatDoNot) {
  AddRaylets(1);
  for (int group = 1; group <= kMany; ++group) Do(NewGroup(group, 5, wire::STRICT_PACK));
  // Each of these is new room, and the next comes before a pass can end.
  Begin(NewGroup(0, 1, wire::PACK));
  for (int node = 2; node < 30 && CountOpen("PrepareBundleResources") == 0; ++node) {
    Begin(NewRaylet(node, 4));
    loop_.Step();
  }
  EXPECT_EQ(CountOpen("PrepareBundleResources"), 1);
}

TEST_F(LargeWorkTest, AGroupOnManyNodesIsSentInSlicesAndShownOnEach) {
  constexpr int kNodes = 300;
  AddRaylets(kNodes);
  Begin(NewGroup(1, kNodes, wire::STRICT_SPREAD));
  EXPECT_EQ(LargestStep([&] { return CountOpen("PrepareBundleResources"); }),
            TimeSlice::kMostSteps);
  wire::PrepareBundleResourcesReply yes;
  yes.set_success(true);
  for (int node = 1; node <= kNodes; ++node)
    Answer(absl::StrCat("PrepareBundleResources ", node), yes.SerializeAsString());
  for (int node = 1; node <= kNodes; ++node) Answer(absl::StrCat("CommitBundleResources ", node));

  const auto available =
      Ask<wire::GetAllAvailableResourcesReply>(wire::GetAllAvailableResourcesRequest());
  ASSERT_EQ(available.resources_list_size(), kNodes);
  for (const wire::AvailableResources& node : available.resources_list()) {
    ASSERT_EQ(node.resources_available().at("CPU"), 3);
    ASSERT_EQ(node.resources_available().at("CPU_group_" + Hex(IdOf(kGroupId, 1))), 1);
  }
  const auto usage = Ask<wire::GetAllResourceUsageReply>(wire::GetAllResourceUsageRequest());
  EXPECT_EQ(usage.resource_usage_data().batch_size(), kNodes);
}

TEST_F(LargeWorkTest, RayletsAreAskedForTheirLoadEvenlyOverThePeriod) {
  AddRaylets(100);
  for (int tenth = 1; tenth <= 10; ++tenth) {
    loop_.Advance(RayConfig().load_period / 10);
    EXPECT_EQ(CountOpen("GetResourceLoad"), 10 * tenth);
  }
}

TEST_F(LargeWorkTest, AddressesFollowTheNodesAlsoAcrossARestart) {
  AddRaylets(3);
  wire::UnregisterNodeRequest end;
  end.set_node_id(IdOf(kNodeId, 1));
  Do(end);
  const auto ports = [&](const wire::GetAllNodeAddressAndLivenessRequest& request) {
    const auto reply = Ask<wire::GetAllNodeAddressAndLivenessReply>(request);
    std::vector<int> found;
    for (const auto& node : reply.node_info_list())
      found.push_back(node.node_manager_port() *
                      (node.state() == wire::GcsNodeInfo::ALIVE ? 1 : -1));
    return found;
  };
  wire::GetAllNodeAddressAndLivenessRequest request;
  EXPECT_THAT(ports(request), ElementsAre(2, 3, -1));
  RestartServer();
  EXPECT_THAT(ports(request), ElementsAre(2, 3, -1));
  for (const int node : {1, 3, 4}) request.add_node_ids(IdOf(kNodeId, node));
  EXPECT_THAT(ports(request), ElementsAre(3, -1));
  request.set_limit(1);
  EXPECT_THAT(ports(request), ElementsAre(3));
  request.set_state_filter(wire::GcsNodeInfo::DEAD);
  EXPECT_THAT(ports(request), ElementsAre(-1));
  end.set_node_id(IdOf(kNodeId, 3));
  Do(end);
  EXPECT_THAT(ports(request), ElementsAre(-3));
}

TEST_F(LargeWorkTest, AListingOfManyJobsAsksTheirDriversAFewAtATime) {
  constexpr int kJobs = 300;
  AddRaylets(1);
  for (int job = 2; job <= kJobs; ++job) {
    wire::AddJobRequest request = NewJob(job);
    *request.mutable_data()->mutable_driver_address() = AddressOf(1, 100);
    Do(request);
  }
  const OpenCall listing = Begin(wire::GetAllJobInfoRequest());
  EXPECT_LE(LargestStep([&] { return CountOpen("NumPendingTasks"); }), kJobs / 4);
  wire::NumPendingTasksReply busy;
  busy.set_num_pending_tasks(1);
  for (int job = 2; job <= kJobs; ++job) {
    ASSERT_FALSE(listing->status);
    Answer("NumPendingTasks 100", busy.SerializeAsString());
  }
  const auto reply = Unpack<wire::GetAllJobInfoReply>(listing->reply.value_or(""));
  EXPECT_EQ(std::ranges::count_if(reply.job_info_list(), &wire::JobTableData::is_running_tasks),
            kJobs - 1);
}

}  // namespace
}  // namespace gcs::ray
