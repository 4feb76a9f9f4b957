#include "accessors/worker_info_accessor.h"
#include "ray/actor.pb.h"
#include "ray/task_events.pb.h"
#include "server/ray/convert/records.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

using LimitsTest = RayTest;

TEST_F(LimitsTest, ARequestThatWouldBlowUpIsRefusedUnparsed) {
  wire::AddTaskEventDataRequest one;
  one.mutable_data()->add_events_by_task();
  std::string many = one.SerializeAsString();
  while (many.size() < 16 * kMiB) many += many;
  EXPECT_FAILS(Outcome(SendEncoded(*one.GetDescriptor(), many)), kInternal, "so many parts");
}

TEST_F(LimitsTest, OversizedRecordsAreRefused) {
  const std::string large(9 * kMiB, 'x');
  wire::AddJobRequest job = NewJob(1);
  job.mutable_data()->set_entrypoint(large);
  EXPECT_FAILS(Outcome(Send(job)), kInternal, "the job has");
  job.mutable_data()->set_entrypoint(large + large);
  EXPECT_FAILS(Outcome(Send(job)), kInternal, "the request has");
  Do(NewJob(1));

  auto actor = NewActor<wire::RegisterActorRequest>(1, AddressOf(1, 100));
  actor.mutable_task_spec()->set_call_site(large);
  EXPECT_FAILS(Outcome(Send(actor)), kInternal, "the actor has");
  wire::CreatePlacementGroupRequest group = NewGroup(1, 1, wire::PACK);
  (*group.mutable_placement_group_spec()->mutable_bundles(0)->mutable_label_selector())["a"] =
      large;
  EXPECT_FAILS(Outcome(Send(group)), kInternal, "the group has");
  wire::AddWorkerInfoRequest worker;
  *worker.mutable_worker_data()->mutable_worker_address() = AddressOf(1, 100);
  worker.mutable_worker_data()->set_exit_detail(large);
  EXPECT_FAILS(Outcome(Send(worker)), kInternal, "the worker has");
}

TEST_F(LimitsTest, AnOversizedReportStillEndsItsWorker) {
  wire::ReportWorkerFailureRequest report = EndOfWorker(AddressOf(1, 100));
  report.mutable_worker_failure()->set_exit_detail(std::string(20 * kMiB, 'x'));
  Do(report);
  const auto worker =
      Must(CALL(v1::Worker, store().Workers().AsyncGet(IdOf(kWorkerId, 100), done)));
  EXPECT_EQ(worker.state(), v1::WORKER_STATE_DEAD);
  EXPECT_LT(worker.ByteSizeLong(), kKiB);
}

TEST_F(LimitsTest, AMultiGetGivesARepeatedKeyOnce) {
  Put("k", std::string(kMiB, 'x'));
  wire::InternalKVMultiGetRequest request;
  request.set_namespace_("ns");
  for (int i = 0; i < 3000; ++i) request.add_keys("k");
  const OpenCall call = Send(request);
  Must(Outcome(call));
  const auto reply = Unpack<wire::InternalKVMultiGetReply>(*call->reply);
  ASSERT_EQ(reply.results_size(), 1);
  EXPECT_EQ(reply.results(0).value().size(), kMiB);
}

}  // namespace
}  // namespace gcs::ray
