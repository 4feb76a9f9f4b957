#include "server/ray/pubsub/publisher.h"

#include "accessors/key_value_accessor.h"
#include "ray/channels_2_57.pb.h"
#include "server/app/core.h"
#include "tests/support/cluster_test.h"

namespace gcs::ray {
namespace {

namespace numbers = wire::from_2_57;

// The caller's end of one call.
struct TestLine final : AnyCall::Line {
  void Answer(const absl::Status& result) override { status = result; }
  void AnswerEncoded(std::string encoded) override {
    status = absl::OkStatus();
    EXPECT_TRUE(reply.ParseFromString(encoded));
  }

  std::optional<absl::Status> status;
  wire::GcsSubscriberPollReply reply;
};

class PublisherTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    settings_.config.subscriber_timeout = absl::Seconds(1);
    settings_.config.message_buffer_bytes = 1'000;
    publisher_.emplace(core().env(), settings_,
                       [this](const state::Views&, Channel, const std::string&,
                              std::string& position, Publisher::Emit emit) {
                         const auto next = jobs_.upper_bound(position);
                         if (next == jobs_.end()) return false;
                         ++restated_;
                         emit(position = next->first, next->second);
                         return true;
                       });
  }

  template <typename Pointer>
  Pointer NewCall() {
    auto call = std::make_shared<typename Pointer::element_type>();
    const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
    call->Attach(lines_.emplace_back(),
                 *pool.FindMethodByName("ray.rpc.InternalPubSubGcsService.GcsPublish"));
    call->request.set_subscriber_id(subscriber_);
    return call;
  }

  absl::Status Subscribe(int channel, const std::string& key = "") {
    const auto call = NewCall<Publisher::CommandCall>();
    wire::Command& command = *call->request.add_commands();
    command.set_channel_type(channel);
    command.set_key_id(key);
    command.mutable_subscribe_message();
    publisher_->Command(call);
    return *lines_.back().status;
  }

  TestLine& StartPoll() {
    const auto call = NewCall<Publisher::PollCall>();
    call->request.set_publisher_id(publisher_id_);
    call->request.set_max_processed_sequence_id(acknowledged_);
    TestLine& line = lines_.back();
    publisher_->Poll(call);
    loop_.RunUntilIdle();
    return line;
  }

  // As in "key=text". The next poll acknowledges them.
  std::vector<std::string> Read(const TestLine& line) {
    std::vector<std::string> texts;
    if (line.status) publisher_id_ = line.reply.publisher_id();
    for (const wire::PubMessage& message : line.reply.pub_messages()) {
      numbers::PubMessage full;
      EXPECT_TRUE(full.ParseFromString(message.SerializeAsString()));
      EXPECT_GT(full.sequence_id(), std::exchange(acknowledged_, full.sequence_id()));
      const std::string text = full.job_message().entrypoint() + full.error_info_message().type();
      texts.push_back(message.key_id() + "=" + text.substr(0, 8));
    }
    return texts;
  }
  std::vector<std::string> Poll() { return Read(StartPoll()); }

  void ChangeJob(const std::string& key, const std::string& text) {
    jobs_[key].set_entrypoint(text);
    publisher_->Publish(Channel::kJobs, key, jobs_[key], Put("tick"));
  }
  void PublishError(const std::string& text) {
    wire::ErrorTableData error;
    error.set_type(text);
    publisher_->Publish(Channel::kErrors, "e", error);
  }

  std::string subscriber_ = std::string(28, 's');
  std::string publisher_id_;
  int64_t acknowledged_ = 0;
  int restated_ = 0;
  std::map<std::string, wire::JobTableData> jobs_;
  Settings settings_;
  std::deque<TestLine> lines_;
  std::optional<Publisher> publisher_;
};

TEST_F(PublisherTest, MessagesComeInOrderOnceAndAgainUntilAcknowledged) {
  Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  Must(Subscribe(numbers::GCS_JOB_CHANNEL, "a"));
  Must(Subscribe(numbers::RAY_ERROR_INFO_CHANNEL));
  ChangeJob("a", "1");
  PublishError("2");
  ChangeJob("b", "3");
  EXPECT_EQ(StartPoll().reply.pub_messages_size(), 3);
  EXPECT_THAT(Poll(), ElementsAre("a=1", "e=2", "b=3"));
  const TestLine& held = StartPoll();
  EXPECT_FALSE(held.status);
  ChangeJob("a", "4");
  loop_.RunUntilIdle();
  EXPECT_THAT(Read(held), ElementsAre("a=4"));
}

TEST_F(PublisherTest, ASecondPollAndTheWorkersDeathEachEndAPoll) {
  const TestLine& first = StartPoll();
  const TestLine& second = StartPoll();
  EXPECT_TRUE(first.status);
  EXPECT_FALSE(second.status);
  publisher_->Dismiss(subscriber_);
  EXPECT_TRUE(second.status);
}

TEST_F(PublisherTest, ASilentSubscriberLosesItsQueueAndLaterGetsTheLatestState) {
  Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  ChangeJob("a", "1");
  loop_.Advance(absl::Seconds(2));
  ChangeJob("a", "2");
  ChangeJob("b", "3");
  EXPECT_THAT(Poll(), ElementsAre("a=2", "b=3"));
  ChangeJob("a", "4");
  EXPECT_THAT(Poll(), ElementsAre("a=4"));
}

TEST_F(PublisherTest, AnOverflowIsReplacedByTheLatestStateOnceThatIsStored) {
  Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  for (size_t i = 0; i < 10; ++i) ChangeJob("a", std::string(Publisher::kRecordBytes / 8, 'x'));
  ChangeJob("a", "last");
  storage_.Hold();
  START(PutResult, store().Kv().AsyncPut("ns", "pending", "", done));
  const TestLine& poll = StartPoll();
  EXPECT_FALSE(poll.status);
  // The restated record shows this change already.
  publisher_->Publish(Channel::kJobs, "a", wire::JobTableData(), core().env().durable.applied());
  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_THAT(Read(poll), ElementsAre("a=last"));
}

TEST_F(PublisherTest, ManyRecordsAreRestatedInSlicesAndBeforeTheChangesSince) {
  Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  loop_.Advance(absl::Seconds(2));
  ChangeJob("0", "old");
  for (int i = 1000; i < 2000; ++i) jobs_[absl::StrCat(i)].set_entrypoint("old");
  const auto call = NewCall<Publisher::PollCall>();
  publisher_->Poll(call);
  while (restated_ == 0) loop_.Step();
  EXPECT_LE(restated_, TimeSlice::kMostSteps);
  jobs_["0"].set_entrypoint("new");
  publisher_->Publish(Channel::kJobs, "0", jobs_["0"], core().env().durable.applied() + 1);
  loop_.RunUntilIdle();
  const std::vector<std::string> read = Read(lines_.back());
  ASSERT_EQ(read.size(), 1002);
  EXPECT_EQ(read.front(), "0=old");
  EXPECT_EQ(read.back(), "0=new");
}

TEST_F(PublisherTest, WhatIsSubscribedToWhileRecordsAreRestatedIsNotRestatedFromBefore) {
  Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  loop_.Advance(absl::Seconds(2));
  for (int i = 1000; i < 2000; ++i) ChangeJob(absl::StrCat(i), "old");
  publisher_->Poll(NewCall<Publisher::PollCall>());
  const TestLine& poll = lines_.back();
  while (restated_ == 0) loop_.Step();
  Must(Subscribe(numbers::GCS_JOB_CHANNEL, "new"));
  loop_.RunUntilIdle();
  EXPECT_EQ(Read(poll).size(), 1000);
}

TEST_F(PublisherTest, WhoGetsAChangeFromBeforeItSubscribedAlsoGetsThoseAfterIt) {
  for (size_t i = 0; i <= Publisher::kCrowd; ++i) {
    subscriber_ = absl::StrCat(absl::Dec(i, absl::kZeroPad14), absl::Dec(i, absl::kZeroPad14));
    Must(Subscribe(numbers::GCS_ACTOR_CHANNEL));
  }
  Must(Subscribe(numbers::GCS_JOB_CHANNEL, "a"));
  const auto publish = [&](const std::string& text) {
    jobs_["a"].set_entrypoint(text);
    publisher_->Publish(Channel::kJobs, "a", jobs_["a"], 1);
  };
  publisher_->Publish(Channel::kActors, "x", wire::ActorTableData(), 1);
  publish("1");
  publisher_->Dismiss(subscriber_);
  publish("2");
  Must(Subscribe(numbers::GCS_JOB_CHANNEL, "a"));
  loop_.RunUntilIdle();
  EXPECT_THAT(Poll(), ElementsAre("a=1", "a=2"));
}

TEST_F(PublisherTest, ACrowdGetsEveryChangeAndKeepsNoOtherSubscriberWaiting) {
  std::vector<const TestLine*> polls;
  for (size_t i = 0; i < 4 * Publisher::kCrowd; ++i) {
    subscriber_ = absl::StrCat(absl::Dec(i, absl::kZeroPad14), absl::Dec(i, absl::kZeroPad14));
    Must(Subscribe(numbers::GCS_JOB_CHANNEL));
    polls.push_back(&StartPoll());
  }
  subscriber_ = std::string(28, 'z');
  Must(Subscribe(numbers::GCS_JOB_CHANNEL, "b"));
  const TestLine& single = StartPoll();
  for (const char* key : {"a", "b"}) publisher_->Publish(Channel::kJobs, key, jobs_[key], 1);
  while (!single.status) loop_.Step();
  EXPECT_LE(
      std::ranges::count_if(polls, [](const TestLine* poll) { return poll->status.has_value(); }),
      TimeSlice::kMostSteps);
  loop_.RunUntilIdle();
  for (const TestLine* poll : polls) {
    acknowledged_ = 0;
    ASSERT_THAT(Read(*poll), ElementsAre("a=", "b="));
  }
}

TEST_F(PublisherTest, OldMessagesMakeWayForNewOnes) {
  Must(Subscribe(numbers::RAY_ERROR_INFO_CHANNEL));
  for (int i = 1; i <= 100; ++i) PublishError(std::to_string(i));
  const std::vector<std::string> kept = Poll();
  EXPECT_LT(kept.size(), 10);
  EXPECT_EQ(kept.back(), "e=100");
}

TEST_F(PublisherTest, ThePollOfASubscriberThatWasForgottenFails) {
  Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  ChangeJob("a", "1");
  Poll();
  const std::string first = subscriber_;
  loop_.Advance(absl::Milliseconds(1));
  for (size_t i = 0; i < Publisher::kMaxDormant; ++i) {
    subscriber_ = absl::StrCat(absl::Dec(i, absl::kZeroPad14), absl::Dec(i, absl::kZeroPad14));
    Must(Subscribe(numbers::GCS_JOB_CHANNEL));
  }
  loop_.Advance(absl::Seconds(2));
  subscriber_ = first;
  const TestLine& poll = StartPoll();
  loop_.Advance(absl::Seconds(11));
  EXPECT_FAILS(poll.status.value_or(absl::OkStatus()), kInvalidArgument, "subscribe again");
}

TEST_F(PublisherTest, AChannelThatIsNotTheServersIsRefused) {
  EXPECT_EQ(CodeOf(Subscribe(numbers::WORKER_REF_REMOVED_CHANNEL)), Code::kInvalidArgument);
}

}  // namespace
}  // namespace gcs::ray
