#include "accessors/admin_accessor.h"
#include "accessors/node_info_accessor.h"
#include "grpc/health/v1/health.pb.h"
#include "ray/autoscaler.pb.h"
#include "server/ray/convert/records.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

constexpr absl::Duration kStep = absl::Milliseconds(50);

class HeadsTest : public RayTest {
 protected:
  HeadsTest() { front_options_.head_timeout = absl::Seconds(3); }

  enum Health { kWell, kRefusing, kUnreachable };

  void StartHeadAndSpare() {
    for (const int head : {1, 2}) Must(Outcome(SendAsHead(head, NewHead(head))));
  }

  // Each raylet answers its probes meanwhile, as `health_` says.
  void Pass(absl::Duration time) {
    grpc::health::v1::HealthCheckResponse serving;
    serving.set_status(serving.SERVING);
    for (; time > absl::ZeroDuration(); time -= kStep) {
      loop_.Advance(kStep);
      for (int node = 1; node <= 3; ++node) {
        const std::string probe = absl::StrCat("Check ", node);
        while (IsOpen(probe)) {
          if (health_[node] == kWell) Answer(probe, serving.SerializeAsString());
          if (health_[node] == kRefusing) Answer(probe, Unavailable("Connection refused"));
          if (health_[node] == kUnreachable) Answer(probe, Unavailable("No route to host"));
        }
      }
    }
  }

  bool MayWrite(int head) {
    const OpenCall put = SendAsHead(head, PutOf("key", absl::StrCat(head)));
    return Unpack<AnyReply>(put->reply.value()).status().code() != 38;
  }
  wire::CheckAliveReply CheckAlive(int head) {
    wire::CheckAliveRequest request;
    request.add_node_ids(IdOf(kNodeId, head));
    return Unpack<wire::CheckAliveReply>(SendAsHead(head, request)->reply.value());
  }
  // Those that are told that they lead.
  std::vector<int> Active() {
    std::vector<int> active;
    for (int head = 1; head <= 3; ++head) {
      wire::CheckAliveRequest request;
      const OpenCall call = SendAsHead(head, request, absl::Seconds(1));
      if (Unpack<wire::CheckAliveReply>(call->reply.value()).is_leader()) active.push_back(head);
    }
    return active;
  }
  v1::RayHeads Status() {
    return Must(CALL(v1::ServerStatus, store().Admin().AsyncGetStatus(done))).ray_heads();
  }

  std::map<int, Health> health_;
};

TEST_F(HeadsTest, ASpareReadsButDoesNotWriteAndIsNoNode) {
  StartHeadAndSpare();
  Pass(absl::Minutes(1));
  EXPECT_THAT(Active(), ElementsAre(1));
  EXPECT_TRUE(MayWrite(1));
  EXPECT_FALSE(MayWrite(2));
  EXPECT_EQ(Value("key"), "1");
  EXPECT_FAILS(Outcome(SendAsHead(2, wire::autoscaler::GetClusterResourceStateRequest())), kAborted,
               "passive");
  EXPECT_TRUE(CheckAlive(2).raylet_alive(0));
  EXPECT_EQ(Rows("nodes"), 1);
  EXPECT_EQ(Status().spares(0).node_id(), IdOf(kNodeId, 2));

  wire::GetAllNodeInfoRequest own;
  own.add_node_selectors()->set_node_id(IdOf(kNodeId, 2));
  EXPECT_EQ(Unpack<wire::GetAllNodeInfoReply>(*SendAsHead(2, own)->reply).node_info_list_size(), 1);
  EXPECT_EQ(Unpack<wire::GetAllNodeInfoReply>(*Send(own)->reply).node_info_list_size(), 0);
}

TEST_F(HeadsTest, ASilentHeadIsReplacedAfterItsTimeOutAndNeverWritesAgain) {
  StartHeadAndSpare();
  Pass(absl::Seconds(1));
  const OpenCall dashboard = SendAsHead(2, wire::CheckAliveRequest());
  health_[1] = kUnreachable;
  Pass(absl::Milliseconds(2900));
  EXPECT_THAT(Active(), ElementsAre(1));
  EXPECT_FALSE(dashboard->status.has_value());
  Pass(absl::Seconds(1));
  EXPECT_THAT(Active(), ElementsAre(2));
  EXPECT_TRUE(Unpack<wire::CheckAliveReply>(dashboard->reply.value()).is_leader());
  EXPECT_TRUE(MayWrite(2));
  EXPECT_FALSE(MayWrite(1));

  health_ = {{2, kRefusing}};
  Pass(absl::Minutes(1));
  EXPECT_FALSE(MayWrite(1));
  EXPECT_THAT(Active(), IsEmpty());
}

TEST_F(HeadsTest, OneOfTwoSparesReplacesAHeadThatRefusesWithinASecondAlsoAfterARestart) {
  StartHeadAndSpare();
  Must(Outcome(SendAsHead(3, NewHead(3))));
  RestartServer();
  health_[1] = kRefusing;
  Pass(absl::Seconds(1));
  EXPECT_THAT(Active(), ElementsAre(2));
  Pass(absl::Minutes(1));
  EXPECT_THAT(Active(), ElementsAre(2));
  EXPECT_EQ(Status().spares_size(), 1);
}

TEST_F(HeadsTest, AWriteThatWaitsForStorageFailsIfItsHeadHasEndedMeanwhile) {
  StartHeadAndSpare();
  storage_.lease_is_valid = false;
  EXPECT_THAT(Active(), IsEmpty());
  wire::UnregisterNodeRequest end;
  end.set_node_id(IdOf(kNodeId, 1));
  Send(end);
  const OpenCall late = SendAsHead(1, PutOf("key", "late"));
  storage_.lease_is_valid = true;
  Pass(absl::Seconds(1));
  EXPECT_FAILS(Outcome(late), kInternal, "passive");
  EXPECT_EQ(Value("key"), "absent");
  EXPECT_THAT(Active(), ElementsAre(2));
}

TEST_F(HeadsTest, ASpareIsNotToldOfItsPromotionBeforeThatIsStored) {
  StartHeadAndSpare();
  Pass(absl::Seconds(1));
  storage_.Hold();
  health_[1] = kRefusing;
  Pass(absl::Seconds(1));
  EXPECT_THAT(Active(), IsEmpty());
  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_THAT(Active(), ElementsAre(2));
}

TEST_F(HeadsTest, SilenceDoesNotCountWithoutTheLeaseOrASpareThatAnswers) {
  StartHeadAndSpare();
  Pass(absl::Seconds(1));
  storage_.lease_is_valid = false;
  health_[1] = kUnreachable;
  Pass(absl::Seconds(5));
  storage_.lease_is_valid = true;
  Pass(absl::Seconds(2));
  EXPECT_THAT(Active(), ElementsAre(1));

  health_[2] = kUnreachable;
  Pass(absl::Seconds(3));
  EXPECT_THAT(Active(), ElementsAre(1));
  // The spare is the first to be heard again.
  health_[2] = kWell;
  Pass(absl::Milliseconds(200));
  health_[1] = kWell;
  Pass(absl::Seconds(5));
  EXPECT_THAT(Active(), ElementsAre(1));
}

TEST_F(HeadsTest, ASpareThatHasGoneIsForgottenAndItsRayletIsToldSo) {
  StartHeadAndSpare();
  health_[2] = kRefusing;
  Pass(absl::Seconds(1));
  EXPECT_THAT(Status().spares(), IsEmpty());
  EXPECT_FALSE(CheckAlive(2).raylet_alive(0));
}

TEST_F(HeadsTest, OfTwoThatStartTogetherTheFirstToWriteIsActiveUnlessItFailsToStart) {
  EXPECT_TRUE(MayWrite(1));
  EXPECT_FALSE(MayWrite(2));
  Must(Outcome(SendAsHead(2, NewHead(2))));
  for (int i = 0; i < 3; ++i) {
    Pass(absl::Seconds(10));
    EXPECT_THAT(Active(), ElementsAre(1));
  }
  Pass(absl::Seconds(16));
  EXPECT_THAT(Active(), ElementsAre(2));
  Must(Outcome(SendAsHead(1, NewHead(1))));
  EXPECT_EQ(Status().spares(0).node_id(), IdOf(kNodeId, 1));
}

TEST_F(HeadsTest, AHeadWhoseRayletNeverComesLosesItsClaimThoughItKeepsCalling) {
  for (int i = 0; i < 12; ++i) {
    EXPECT_TRUE(MayWrite(1));
    Pass(absl::Seconds(10));
  }
  Pass(absl::Seconds(1));
  EXPECT_FALSE(MayWrite(1));
  EXPECT_TRUE(MayWrite(2));
}

TEST_F(HeadsTest, AHeadThatCouldNotBeMadePassiveGetsNoSpare) {
  Do(NewHead(1));
  const OpenCall spare = SendAsHead(2, NewHead(2));
  Pass(absl::Seconds(1));
  EXPECT_FAILS(Outcome(spare), kInternal, "start each head with RAY_ENABLE_GCS_LEADER_ELECTION");
}

TEST_F(HeadsTest, TheReportsOfANewHeadsAutoscalerCountFromTheStart) {
  const auto report = [&](int head, int version) {
    wire::autoscaler::ReportAutoscalingStateRequest request;
    request.mutable_autoscaling_state()->set_autoscaler_state_version(version);
    SendAsHead(head, request);
    const OpenCall status = Send(wire::autoscaler::GetClusterStatusRequest());
    return Unpack<wire::autoscaler::GetClusterStatusReply>(status->reply.value())
        .autoscaling_state()
        .autoscaler_state_version();
  };
  StartHeadAndSpare();
  EXPECT_EQ(report(1, 100), 100);
  health_[1] = kRefusing;
  Pass(absl::Seconds(1));
  EXPECT_EQ(report(2, 1), 1);
}

TEST_F(HeadsTest, AHeadThatCannotBePassiveReplacesOnlyOneThatDoesNotAnswer) {
  Do(NewHead(1));
  const OpenCall refused = Send(NewHead(2));
  Pass(absl::Seconds(1));
  EXPECT_FAILS(Outcome(refused), kInternal, "already has a healthy head");

  health_[1] = kUnreachable;
  const OpenCall admitted = Send(NewHead(3));
  Pass(absl::Seconds(4));
  EXPECT_OK(Outcome(admitted));
  EXPECT_EQ(Status().active().node_id(), IdOf(kNodeId, 3));
  EXPECT_TRUE(Must(CALL(v1::Node, store().Nodes().AsyncGet(IdOf(kNodeId, 1), done))).has_death());
}

}  // namespace
}  // namespace gcs::ray
