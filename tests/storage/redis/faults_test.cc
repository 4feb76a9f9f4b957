#include "tests/storage/faults.h"

#include "tests/support/proxy.h"
#include "tools/process/servers.h"

namespace gcs::storage {
namespace {

constexpr char kRecords[] = "RAYdefault@{RAYdefault@KV}:records";

// A leader that has stored one batch, and reaches Redis through a proxy.
class RedisFaultsTest : public FaultsTest {
 protected:
  void SetUp() override {
    Must(redis_.Start());
    Lead("redis://" + proxy_.address() + "?grace=600ms");
    url_ = redis_.url();
  }

  // Redis will come back without this second batch.
  void WriteWhatWillBeLost() {
    redis_.Cli({"SAVE"});
    Batch batch = Puts(2, {{"a", "2"}});
    batch.Erase("b");
    Must(leader_->Commit(batch));
  }

  RedisProcess redis_;
  Proxy proxy_{redis_.port()};
};

TEST_F(RedisFaultsTest, AClosedConnectionIsOpenedAgain) {
  redis_.Cli({"CLIENT", "KILL", "TYPE", "normal"});
  EXPECT_OK(leader_->Commit(Puts(2, {{"a", "2"}})));
  ExpectStoreIsWhole();
}

TEST_F(RedisFaultsTest, AStoppedRedis) {
  redis_.process().Freeze();
  ExpectWaitedOut("did not answer in time", [&] {
    EXPECT_FALSE(leader_->backend->HoldsLease());
    redis_.process().Signal(SIGCONT);
  });
}

TEST_F(RedisFaultsTest, ARedisThatIsLoading) {
  // It answers after each 2 MiB that it has loaded, which here takes a quarter of a second.
  redis_.Cli({"CONFIG", "SET", "rdbcompression", "no"});
  redis_.Cli({"EVAL", "for i = 1, 10000 do redis.call('SETRANGE', i, 16000, 'v') end", "0"});
  redis_.Cli({"SAVE"});
  Must(redis_.Start({"--key-load-delay", "2000"}, "Loading RDB"));
  ExpectWaitedOut("LOADING", [&] { redis_.Cli({"CONFIG", "SET", "key-load-delay", "0"}); });
}

TEST_F(RedisFaultsTest, ARedisThatHasBecomeAReplica) {
  FileDescriptor nobody;
  redis_.Cli({"REPLICAOF", "127.0.0.1", absl::StrCat(ReservePort(nobody))});
  ExpectWaitedOut("is a read-only replica", [&] { redis_.Cli({"REPLICAOF", "NO", "ONE"}); });
}

TEST_F(RedisFaultsTest, ARedisThatIsOutOfMemoryStillRenewsTheLease) {
  redis_.Cli({"CONFIG", "SET", "maxmemory", "1"});
  ExpectWaitedOut("OOM", [&] {
    const auto beat = [&] {
      return redis_.Cli({"HGET", "RAYdefault@{RAYdefault@KV}:head", "beat"});
    };
    leader_->RunUntil(
        [&, before = beat()] { return beat() != before && leader_->backend->HoldsLease(); });
    redis_.Cli({"CONFIG", "SET", "maxmemory", "0"});
  });
}

TEST_F(RedisFaultsTest, PacketsThatHangAndArriveLateOverwriteNothing) {
  proxy_.Cut();
  ExpectWaitedOut("did not answer in time", [&] { proxy_.Mend(); });
  Must(leader_->Commit(Puts(3, {{"a", "3"}})));
  proxy_.DeliverLate();
  ExpectStoreIsWhole();
}

TEST_F(RedisFaultsTest, AnOlderRedisIsSentJustWhatItLacks) {
  WriteWhatWillBeLost();
  Must(redis_.Start());
  EXPECT_OK(leader_->Commit(Puts(3, {{"d", "3"}})));
  EXPECT_EQ(leader_->repairs, 1);
  EXPECT_EQ(leader_->snapshots, 0);
  ExpectStoreIsWhole();
}

TEST_F(RedisFaultsTest, AnEmptyRedisIsFilledAgainWithoutAnyWrite) {
  Must(redis_.Start());
  leader_->RunUntil([&] { return leader_->repairs == 1; });
  ExpectStoreIsWhole();
}

TEST_F(RedisFaultsTest, EvictedRecordsAreWrittenAgain) {
  redis_.Cli({"DEL", kRecords});
  EXPECT_OK(leader_->Commit(Puts(2, {{"a", "2"}})));
  ExpectStoreIsWhole();
}

TEST_F(RedisFaultsTest, AStandbyThatKnowsLessLeavesTheRepairToTheLeader) {
  WriteWhatWillBeLost();
  proxy_.Cut();
  Must(redis_.Start());
  Opened standby = StandBy("redis://" + redis_.address() + "?grace=10m");
  EXPECT_EQ(standby.revision, 1);
  // By now the lease has long run out.
  leader_->AwaitProblem("did not answer in time");
  proxy_.Mend();
  standby.RunUntil([&] { return standby.revision == 2 || standby.leads; });
  EXPECT_FALSE(standby.leads);
  EXPECT_EQ(standby.records, leader_->records);
}

TEST_F(RedisFaultsTest, AStandbyRepairsIfTheLeaderIsGoneToo) {
  Opened standby = StandBy(redis_.url());
  proxy_.Cut();
  Must(redis_.Start());
  standby.RunUntil([&] { return standby.leads; });
  EXPECT_EQ(Must(TryLoad(redis_.url())), leader_->records);
}

TEST_F(RedisFaultsTest, ALeaderWhoseLoopHangsLetsItsLeaseRunOut) {
  ManualLoop running;
  const auto url = Must(ParseStoreUrl(redis_.url()));
  const Opened successor(running, Must(Open(running, random_, url, "standby:1")));
  EXPECT_FALSE(leader_->backend->HoldsLease());
  EXPECT_EQ(successor.records, leader_->records);
}

TEST_F(RedisFaultsTest, ARepairNeverOverwritesTheCommitsOfAnother) {
  WriteWhatWillBeLost();
  proxy_.Cut();
  Must(redis_.Start());
  Opened other = OpenUrl(redis_.url());
  Must(other.Commit(Puts(2, {{"a", "other"}})));
  proxy_.Mend();
  EXPECT_FAILS(leader_->Commit(Puts(3, {{"a", "3"}})), kAborted, "now belongs to");
  EXPECT_EQ(Must(TryLoad(redis_.url())), other.records);
}

}  // namespace
}  // namespace gcs::storage
