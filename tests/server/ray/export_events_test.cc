#include "ray/events.pb.h"
#include "server/app/core.h"
#include "server/ray/convert/records.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

constexpr char kBatch[] = "AddEvents 1001";

// Each job makes two events, and so does the head.
class ExportEventsTest : public RayTest {
 protected:
  ExportEventsTest() {
    RayConfig& config = front_options_.settings.emplace().config;
    config.send_events = true;
    config.queued_events = 6;
    config.collect_metrics = false;
  }

  // The jobs that the open call defines.
  std::vector<std::string> Jobs(const std::string& call = kBatch) {
    const auto request = Unpack<wire::events::AddEventsRequest>(Find(call).request);
    std::vector<std::string> ids;
    for (const wire::events::RayEvent& event : request.events_data().events()) {
      if (event.has_driver_job_definition_event())
        ids.push_back(event.driver_job_definition_event().job_id());
    }
    return ids;
  }
  void Wait() { loop_.Advance(absl::Milliseconds(500)); }
};

TEST_F(ExportEventsTest, NoneLeavesBeforeItsChangeIsStored) {
  Do(NewHead(1));
  Wait();
  Answer(kBatch);
  storage_.Hold();
  Send(NewJob(1));
  Wait();
  EXPECT_FALSE(IsOpen(kBatch));
  storage_.Release();
  Wait();
  EXPECT_THAT(Jobs(), ElementsAre("1..."));
}

TEST_F(ExportEventsTest, AFailedBatchIsSentAgainAndBehindItTheOldestAreDropped) {
  Do(NewJob(1));
  Do(NewHead(1));
  Wait();
  for (int job = 2; job <= 9; ++job) Do(NewJob(job));
  Answer(kBatch, Unavailable("not yet"));
  Wait();
  EXPECT_THAT(Jobs(), ElementsAre("1..."));
  Answer(kBatch);
  Wait();
  EXPECT_THAT(Jobs(), ElementsAre("7...", "8...", "9..."));
}

TEST_F(ExportEventsTest, ABatchThatIsRefusedDoesNotHoldUpTheNext) {
  Do(NewJob(1));
  Do(NewHead(1));
  Wait();
  Do(NewJob(2));
  Answer(kBatch, Exhausted("it is too large"));
  Wait();
  EXPECT_THAT(Jobs(), ElementsAre("2..."));
}

TEST_F(ExportEventsTest, AnAgentThatHasYetToAddItsAggregatorIsAskedAgain) {
  Do(NewJob(1));
  Do(NewHead(1));
  Wait();
  Answer(kBatch, absl::UnimplementedError("Method not found!"));
  Wait();
  EXPECT_THAT(Jobs(), ElementsAre("1..."));
}

TEST_F(ExportEventsTest, WhatAnOldHeadDidNotTakeGoesToTheNewOne) {
  Do(NewJob(1));
  Do(NewHead(1));
  Wait();
  wire::UnregisterNodeRequest end;
  end.set_node_id(IdOf(kNodeId, 1));
  Do(end);
  Do(NewHead(2));
  Wait();
  EXPECT_THAT(Jobs("AddEvents 1002"), ElementsAre("1..."));
}

TEST_F(ExportEventsTest, AStoppingServerSendsTheLastOnesButWaitsOnlyBriefly) {
  Do(NewHead(1));
  Wait();
  Do(NewJob(1));
  bool has_stopped = false;
  core().Resign([&] { has_stopped = true; });
  Answer(kBatch);
  loop_.Advance(absl::Milliseconds(1));
  EXPECT_THAT(Jobs(), ElementsAre("1..."));
  EXPECT_FALSE(has_stopped);
  Wait();
  EXPECT_TRUE(has_stopped);
  EXPECT_FALSE(IsOpen(kBatch));
}

}  // namespace
}  // namespace gcs::ray
