#include "accessors/channel_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "base/random.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class RetriesTest : public ClusterTest {
 protected:
  // Put-if-absent succeeds only the first time that it is run.
  Pending<PutResult> Create(const std::string& key) {
    return START(PutResult, store().Kv().AsyncPutIfAbsent("ns", key, "v", done));
  }

  void MendTheNetwork() {
    network_.drops_replies = network_.partitioned = false;
    network_.BreakStreams();
    AwaitReconnect();
  }
};

TEST_F(RetriesTest, AWriteWhoseReplyWasLostGetsItsFirstResult) {
  const Revision before = Put("other");
  network_.drops_replies = true;
  const auto created = Create("k");
  MendTheNetwork();
  EXPECT_EQ(Must(created.result()).revision, before + 1);
}

TEST_F(RetriesTest, AlsoIfTheServerCrashedRightAfterStoringIt) {
  const Revision before = Put("other");
  storage_.Hold();
  const auto created = Create("k");
  storage_.StoreSilently();
  RestartServer();
  EXPECT_EQ(Must(created.result()).revision, before + 1);
  EXPECT_EQ(Put("next"), before + 2);
}

TEST_F(RetriesTest, AWriteThatWasLostInTheCrashIsRunAgain) {
  storage_.Hold();
  const auto created = Create("k");
  RestartServer();
  EXPECT_OK(created.result());
  EXPECT_EQ(Value("k"), "v");
}

TEST_F(RetriesTest, ARetryOfAWriteThatIsStillHeldWaitsForIt) {
  storage_.Hold();
  const auto created = Create("k");
  MendTheNetwork();
  EXPECT_FALSE(created.done());
  storage_.Release();
  EXPECT_OK(Finish(created));
}

TEST_F(RetriesTest, ARefusedWriteDoesNotSlipInBehindALaterOne) {
  network_.drops_replies = true;
  const auto swapped =
      START(PutResult, store().Kv().AsyncCompareAndSwap("ns", "k", "v", "swapped", done));
  const auto created = Create("k");
  network_.drops_replies = false;
  RestartServer();
  EXPECT_FAILS(swapped.result(), kAborted, "does not exist");
  EXPECT_OK(created.result());
  EXPECT_EQ(Value("k"), "v");
}

TEST_F(RetriesTest, AMessageIsNotPublishedTwice) {
  Recorder<v1::ChannelMessage> seen;
  FOLLOW(seen, store().Channels().AsyncSubscribe("c", on_change, done));
  network_.drops_replies = true;
  const auto published = START(void, store().Channels().AsyncPublish("c", "once", done));
  MendTheNetwork();
  EXPECT_OK(published.result());
  EXPECT_THAT(seen.Take(), ElementsAre("put c"));
}

TEST_F(RetriesTest, OnceTheClientsRecordHasExpiredTheOutcomeIsUnknown) {
  options_.client_record_ttl = absl::Seconds(5);
  RestartServer();
  network_.drops_replies = true;
  const auto created = Create("k");
  loop_.Advance(absl::Seconds(6));
  network_.drops_replies = false;
  RestartServer();
  EXPECT_FAILS(created.result(), kUnknown, "may or may not have happened");
  EXPECT_EQ(Rows("receipts"), 0);

  // Its later writes are as safe as ever.
  storage_.Hold();
  const auto later = Create("later");
  RestartServer();
  EXPECT_OK(later.result());
}

TEST_F(RetriesTest, AWriteIsNotRepeatedOnAnotherStore) {
  network_.drops_replies = true;
  const auto created = Create("k");
  network_.drops_replies = false;
  storage_.contents = {};
  RestartServer();
  EXPECT_FAILS(created.result(), kUnknown, "replaced");
  EXPECT_EQ(Value("k"), "absent");
}

TEST_F(RetriesTest, ResultsAreKeptOnlyWhileAwaitedAndForABoundedNumberOfClients) {
  options_.max_client_records = 10;
  RestartServer();
  for (int i = 0; i < 50; ++i) Put("k");
  EXPECT_EQ(Rows("receipts"), 1);
  for (int i = 0; i < 50; ++i) {
    Must(CALL(PutResult, NewClient().Kv().AsyncPut("ns", "k", "v", done)));
    loop_.Advance(absl::Milliseconds(100));
  }
  EXPECT_LE(Rows("receipts"), 10);
}

TEST_F(RetriesTest, OneClientsWritesApplyOnceAndInOrderThroughAnyFaults) {
  Random random(7);
  std::vector<uint32_t> numbers;
  int sent = 0;
  for (int round = 0; round < 200; ++round) {
    for (uint64_t n = random.Below(40); n > 0; --n, ++sent) {
      numbers.push_back(0);
      store().Jobs().AsyncGetNextId([&numbers, sent](const absl::StatusOr<std::string>& id) {
        std::memcpy(&numbers[sent], Must(id).data(), sizeof(uint32_t));
      });
    }
    storage_.Hold();
    for (uint64_t steps = random.Below(10); steps > 0; --steps) loop_.Step();
    const uint64_t fault = random.Below(4);
    if (fault == 0) storage_.StoreSilently();
    if (fault <= 1) {
      CrashServer();
      Must(StartServer());
    }
    if (fault == 2) network_.BreakStreams();
    storage_.Release();
    loop_.Advance(absl::Milliseconds(random.Below(30)));
  }
  AwaitReconnect();
  for (int i = 0; i < sent; ++i) ASSERT_EQ(numbers[i], i + 1);
}

}  // namespace
}  // namespace gcs
