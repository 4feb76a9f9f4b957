#include "accessors/channel_accessor.h"
#include "accessors/error_info_accessor.h"
#include "server/app/core.h"
#include "server/entities/messages/message_bus.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class MessagesTest : public ClusterTest {
 protected:
  void Publish(const std::string& channel, const std::string& payload) {
    Must(CALL(void, store().Channels().AsyncPublish(channel, payload, done)));
  }
  void Report(const std::string& job_id) {
    v1::JobError error;
    error.set_job_id(job_id);
    error.set_message("oops");
    Must(CALL(void, store().Errors().AsyncReportJobError(error, done)));
  }
};

TEST_F(MessagesTest, ASubscriberGetsItsChannelsLaterMessagesInOrder) {
  Publish("news", "early");
  Recorder<v1::ChannelMessage> seen;
  FOLLOW(seen, store().Channels().AsyncSubscribe("news", on_change, done));
  Publish("news", "1");
  Publish("newsletter", "other");
  Publish("news", "2");
  std::vector<std::string> payloads;
  for (const auto& change : seen.changes()) payloads.push_back(change.record.payload());
  EXPECT_THAT(payloads, ElementsAre("1", "2"));
}

TEST_F(MessagesTest, ASubscriberThatWasAwayIsToldHowManyItMissed) {
  Recorder<v1::ChannelMessage> seen;
  FOLLOW(seen, store().Channels().AsyncSubscribe("c", on_change, done));
  Publish("c", "first");
  network_.drops_replies = true;
  for (int i = 0; i < 20; ++i)
    store().Channels().AsyncPublish("c", std::string(kMiB / 2, 'x'), nullptr);
  loop_.RunUntilIdle();
  network_.drops_replies = false;
  network_.BreakStreams();
  AwaitReconnect();

  uint64_t received = 0;
  uint64_t missed = 0;
  for (const auto& change : seen.changes()) {
    if (change.type == ChangeType::kPut) ++received;
    missed += change.missed;
  }
  EXPECT_GT(missed, 0);
  EXPECT_EQ(received + missed, 21);
}

TEST_F(MessagesTest, AfterARestartThereIsAGapOfUnknownSize) {
  Recorder<v1::ChannelMessage> seen;
  FOLLOW(seen, store().Channels().AsyncSubscribe("c", on_change, done));
  RestartServer();
  Publish("c", "after");
  EXPECT_THAT(seen.Take(), ElementsAre("gap", "synced", "put c"));
}

TEST_F(MessagesTest, ManyChannelsTogetherStayWithinTheLimit) {
  for (int i = 0; i < 150; ++i) Publish(absl::StrCat(i), std::string(kMiB / 2, 'x'));
  EXPECT_LE(core().messages().bytes(), control::MessageBus::kTotalBytes);
}

TEST_F(MessagesTest, ManyWatchedChannelsDoNotCrowdOutTheMessages) {
  std::vector<std::unique_ptr<state::Feed>> idle(70'000);
  for (size_t i = 0; i < idle.size(); ++i)
    idle[i] = core().messages().Watch(absl::StrCat(i), nullptr);
  Recorder<v1::ChannelMessage> seen;
  FOLLOW(seen, store().Channels().AsyncSubscribe("c", on_change, done));
  Publish("c", "hello");
  EXPECT_THAT(seen.Take(), ElementsAre("put c"));
}

TEST_F(MessagesTest, AJobsSubscriberGetsItsOwnErrorsAndTheClusters) {
  Recorder<v1::JobError> own;
  Recorder<v1::JobError> all;
  FOLLOW(own, store().Errors().AsyncSubscribe("j", on_change, done));
  FOLLOW(all, store().Errors().AsyncSubscribeAll(on_change, done));
  for (const char* job_id : {"j", "j2", ""}) Report(job_id);
  EXPECT_THAT(own.Take(), ElementsAre("put j", "put "));
  EXPECT_THAT(all.Take(), ElementsAre("put j", "put j2", "put "));
}

}  // namespace
}  // namespace gcs
