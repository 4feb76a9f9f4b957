// On a Redis that is full, old, or lets us do less than usual.

#include "tests/storage/opened.h"

namespace gcs::storage {
namespace {

constexpr char kHead[] = "RAYdefault@{RAYdefault@KV}:head";
constexpr char kRecords[] = "RAYdefault@{RAYdefault@KV}:records";
constexpr char kLog[] = "RAYdefault@{RAYdefault@KV}:log";
constexpr char kStaged[] = "RAYdefault@{RAYdefault@KV}:staged";

constexpr const char* kCommands[] = {"EVAL",  "EXISTS", "HDEL",   "HGETALL", "HMGET",
                                     "HSCAN", "HSET",   "RENAME", "UNLINK",  "XADD",
                                     "XLEN",  "XRANGE", "XTRIM"};

class RedisLimitsTest : public StorageTest {
 protected:
  void SetUp() override { Must(redis_.Start()); }

  void Allow(const std::string& rule) {
    EXPECT_EQ(redis_.Cli({"ACL", "SETUSER", "gcs", "on", ">pw", "~*", "+@all", rule}), "OK");
  }
  std::string UsersUrl() const { return "redis://gcs:pw@" + redis_.address() + "?grace=600ms"; }

  static void PutMebibytes(Opened& store, int count, const std::string& prefix) {
    for (int i = 0; i < count; ++i) {
      const std::string value(1'000'000, static_cast<char>(store.revision));
      Must(store.Commit(Puts(store.revision + 1, {{absl::StrCat(prefix, i), value}})));
    }
  }
  // Redis comes back with 20 MB of values and as much log, and lacks 36 MB.
  void LoseMoreThanTheLeaderCanSendAgain(Opened& store, const std::string& memory) {
    PutMebibytes(store, 20, "kept");
    redis_.Cli({"SAVE"});
    PutMebibytes(store, 36, "lost");
    Must(redis_.Start({"--maxmemory", memory}));
  }

  RedisProcess redis_;
};

TEST_F(RedisLimitsTest, ACommandThatIsDeniedOrMissingIsNamedBeforeAnyWrite) {
  for (const std::string command : kCommands) {
    Allow("-" + command);
    EXPECT_FAILS(TryOpen(UsersUrl()), kPermissionDenied, "run " + command);
  }
  EXPECT_EQ(redis_.Cli({"DBSIZE"}), "0");
  Must(redis_.Start({"--rename-command", "XTRIM", "", "--rename-command", "UNLINK", ""}));
  EXPECT_FAILS(TryOpen(redis_.url()), kFailedPrecondition, "lacks UNLINK, XTRIM");
}

TEST_F(RedisLimitsTest, ACommandThatIsDeniedLaterLeavesNoBatchHalfWritten) {
  Allow("+@all");
  Opened store = OpenUrl(UsersUrl());
  for (const std::string command : kCommands) {
    Must(store.Commit(Puts(store.revision + 1, {{"old", "1"}})));
    // So that the next batch trims the log, and counts it.
    redis_.Cli({"HSET", kHead, "log_bytes", "99999999"});
    redis_.Cli({"HDEL", kHead, "log_count"});
    Allow("-" + command);
    Batch batch = Puts(store.revision + 1, {{command, "1"}});
    batch.Erase("old");
    const auto write = store.Send(batch);
    store.RunUntil([&] { return *write || !store.backend->health().problem.ok(); });
    constexpr char kParts[] = R"(return {
        redis.call('HGET', KEYS[1], 'revision') == ARGV[1] and 1 or 0,
        redis.call('HEXISTS', KEYS[2], ARGV[2]), 1 - redis.call('HEXISTS', KEYS[2], 'old'),
        #redis.call('XRANGE', KEYS[3], ARGV[1], '+')})";
    const std::string state = redis_.Cli(
        {"EVAL", kParts, "3", kHead, kRecords, kLog, absl::StrCat(batch.revision), command});
    EXPECT_THAT(state, testing::AnyOf("0\n0\n0\n0", "1\n1\n1\n1")) << command;
    Allow("+@all");
    EXPECT_OK(store.Await(write));
  }
}

TEST_F(RedisLimitsTest, ARepairThatMayNotRenameKeepsTheOldRecords) {
  Allow("+@all");
  Opened store = OpenUrl(UsersUrl());
  Must(store.Commit(Puts(1, {{"a", "1"}})));
  Allow("-RENAME");
  redis_.Cli({"HSET", kHead, "revision", "0"});
  store.AwaitProblem("Redis answered");
  EXPECT_EQ(redis_.Cli({"HGET", kRecords, "a"}), "1");
}

TEST_F(RedisLimitsTest, ABatchThatAnOlderServerLeftHalfWrittenIsCompleted) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}, {"b", "1"}})));
  const std::string writer = redis_.Cli({"HGET", kHead, "writer"});
  redis_.Cli({"XADD", kLog, "2-0", "previous", "1", "previous_writer", writer, "revision", "2",
              "writer", writer, "kinds", "pe", "c", "2", "b", "note"});
  redis_.Cli({"HSET", kRecords, "c", "2"});
  Opened store = OpenUrl(redis_.url());
  EXPECT_EQ(store.revision, 2);
  EXPECT_EQ(store.records, (Records{{"a", "1"}, {"c", "2"}}));
  EXPECT_OK(store.Commit(Puts(3, {{"a", "3"}})));
}

TEST_F(RedisLimitsTest, ALogThatHasOutlivedItsRecordsIsNotTakenForSuchABatch) {
  {
    Opened store = OpenUrl(redis_.url());
    PutMebibytes(store, 2, "lost");
  }
  redis_.Cli({"DEL", kRecords});
  redis_.Cli({"HSET", kHead, "revision", "0", "filled", "0"});
  EXPECT_OK(TryOpen(redis_.url()));
  EXPECT_EQ(redis_.Cli({"HGET", kHead, "revision"}), "0");
}

TEST_F(RedisLimitsTest, TheLogTakesAShareOfASmallRedis) {
  Must(redis_.Start({"--maxmemory", "50mb"}));
  Opened store = OpenUrl(redis_.url());
  for (int i = 0; i < 60; ++i) PutMebibytes(store, 1, "same");
  EXPECT_LE(std::stoi(redis_.Cli({"XLEN", kLog})), 8);
}

TEST_F(RedisLimitsTest, TheLogYieldsWhenRedisFillsUp) {
  Opened store = OpenUrl(redis_.url());
  for (int i = 0; i < 30; ++i) PutMebibytes(store, 1, "same");
  redis_.Cli({"CONFIG", "SET", "maxmemory", "20mb"});
  PutMebibytes(store, 5, "more");
  EXPECT_TRUE(Must(TryLoad(redis_.url())) == store.records);
}

TEST_F(RedisLimitsTest, ARepairMakesRoomByDroppingTheLog) {
  Opened store = OpenUrl(redis_.url());
  LoseMoreThanTheLeaderCanSendAgain(store, "92mb");
  store.RunUntil([&] { return store.repairs == 1; });
  EXPECT_TRUE(Must(TryLoad(redis_.url())) == store.records);
}

TEST_F(RedisLimitsTest, ARepairWithoutRoomNamesWhatItNeedsAndKeepsTheLease) {
  Opened store = OpenUrl(redis_.url());
  LoseMoreThanTheLeaderCanSendAgain(store, "60mb");
  std::string problem;
  store.RunUntil([&] {
    problem = std::string(store.backend->health().problem.message());
    return absl::StrContains(problem, "needs about ") && store.backend->HoldsLease() &&
           redis_.Cli({"EXISTS", kStaged}) == "0";
  });
  const int more = std::stoi(problem.substr(problem.find("about ") + 6));
  EXPECT_LT(more, 50) << problem;
  redis_.Cli({"CONFIG", "SET", "maxmemory", absl::StrCat(60 + more, "mb")});
  store.RunUntil([&] { return store.repairs == 1; });
  EXPECT_TRUE(Must(TryLoad(redis_.url())) == store.records);
}

TEST_F(RedisLimitsTest, TheNextLeaderDeletesWhatARepairHasLeft) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}})));
  redis_.Cli({"HSET", kStaged, "a", "2"});
  EXPECT_EQ(OpenUrl(redis_.url()).records, (Records{{"a", "1"}}));
  EXPECT_EQ(redis_.Cli({"EXISTS", kStaged}), "0");
}

TEST_F(RedisLimitsTest, TheBeatStaysAnIntegerAndIsReadWithAnExponent) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}})));
  redis_.Cli({"HSET", kHead, "beat", "1e+8"});
  Opened store = OpenUrl(redis_.url());
  EXPECT_THAT(redis_.Cli({"HGET", kHead, "beat"}), testing::MatchesRegex("10000[0-9]{4}"));
  // It tries again if it has missed the value.
  store.RunUntil([&] {
    redis_.Cli({"HSET", kHead, "beat", "199999999"});
    std::string next;
    WaitUntil([&] { return (next = redis_.Cli({"HGET", kHead, "beat"})) != "199999999"; });
    return next == "200000000";
  });
}

TEST_F(RedisLimitsTest, ItWorksWithoutTimeAndRefusesReplicasWithoutWait) {
  Must(redis_.Start({"--rename-command", "TIME", "", "--rename-command", "WAIT", ""}));
  Opened leader = OpenUrl(redis_.url());
  const Opened standby = StandBy(redis_.url());
  EXPECT_OK(leader.Commit(Puts(1, {{"a", "1"}})));
  leader.RunUntil([&] { return standby.revision == 1 && !leader.backend->standbys().empty(); });
  EXPECT_FAILS(TryOpen(redis_.url() + "&replicas=1"), kFailedPrecondition,
               "the option replicas cannot be honoured: Redis lacks WAIT");
}

}  // namespace
}  // namespace gcs::storage
