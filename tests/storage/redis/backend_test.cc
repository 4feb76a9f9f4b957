#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/storage/opened.h"

namespace gcs::storage {
namespace {

constexpr char kHead[] = "RAYdefault@{RAYdefault@KV}:head";
constexpr char kRecords[] = "RAYdefault@{RAYdefault@KV}:records";
constexpr char kLog[] = "RAYdefault@{RAYdefault@KV}:log";

class RedisTest : public StorageTest {
 protected:
  void SetUp() override { Must(redis_.Start()); }

  void ExpectRefusedUntouched(absl::string_view cause) {
    const std::string before = Changes();
    EXPECT_FAILS(TryLoad(redis_.url()), kFailedPrecondition, cause);
    EXPECT_EQ(Changes(), before);
  }

  std::string Changes() const {
    const std::string info = redis_.Cli({"INFO", "persistence"});
    const size_t at = info.find("rdb_changes_since_last_save");
    return info.substr(at, info.find('\n', at) - at);
  }

  std::string UrlFor(absl::string_view login) const {
    return absl::StrCat("redis://", login, "@", redis_.address(), "?grace=600ms");
  }

  RedisProcess redis_;
};

TEST_F(RedisTest, NamespacesDoNotSeeEachOther) {
  {
    Opened a = OpenUrl(redis_.url() + "&namespace=a");
    Opened b = OpenUrl(redis_.url() + "&namespace=b");
    EXPECT_OK(a.Commit(Puts(1, {{"key", "a"}})));
    EXPECT_OK(b.Commit(Puts(5, {{"key", "b"}})));
  }
  EXPECT_EQ(OpenUrl(redis_.url() + "&namespace=a").records, (Records{{"key", "a"}}));
  const std::vector<std::string> keys = absl::StrSplit(redis_.Cli({"KEYS", "RAYb@*"}), '\n');
  EXPECT_THAT(keys, testing::UnorderedElementsAre("RAYb@{RAYb@KV}:head", "RAYb@{RAYb@KV}:records",
                                                  "RAYb@{RAYb@KV}:log"));
  EXPECT_EQ(redis_.Cli({"DBSIZE"}), "6");
}

TEST_F(RedisTest, LogsInAsAUserOrWithJustAPassword) {
  redis_.Cli({"ACL", "SETUSER", "gcs", "on", ">p@ss:w", "~RAY*", "+@all"});
  redis_.Cli({"CONFIG", "SET", "requirepass", "secret"});
  EXPECT_OK(OpenUrl(UrlFor("gcs:p%40ss:w")).Commit(Puts(1, {{"a", "1"}})));
  EXPECT_EQ(OpenUrl(UrlFor(":secret")).revision, 1);
  EXPECT_FAILS(TryOpen(redis_.url()), kUnauthenticated, "wants a password");
  const absl::Status wrong = TryOpen(UrlFor("gcs:hunter2")).status();
  EXPECT_FAILS(wrong, kUnauthenticated, "refused the user name or password");
  EXPECT_THAT(wrong.ToString(), testing::Not(HasSubstr("hunter2")));
}

TEST_F(RedisTest, AnUnreachableRedisIsNamed) {
  redis_.process().Kill();
  EXPECT_FAILS(TryOpen(redis_.url()), kUnavailable,
               redis_.address() + ": cannot reach Redis: Connection refused");
}

TEST_F(RedisTest, ANewerFormatIsRefusedUntouched) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}})));
  EXPECT_EQ(redis_.Cli({"HGET", kHead, "format"}), "1");
  redis_.Cli({"HSET", kHead, "format", "2"});
  ExpectRefusedUntouched("format version 2");
}

TEST_F(RedisTest, StockRaysDataIsRefusedUntouched) {
  redis_.Cli({"HSET", "RAYdefault@KV", "key", "value"});
  ExpectRefusedUntouched("RAYdefault@KV");
}

TEST_F(RedisTest, RecordsWithoutTheirHeadAreRefusedUntouched) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}})));
  redis_.Cli({"DEL", kHead});
  ExpectRefusedUntouched("no head of ours");
}

TEST_F(RedisTest, AHeadWithoutItsRecordsIsRefused) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}})));
  redis_.Cli({"DEL", kRecords});
  EXPECT_FAILS(TryLoad(redis_.url()), kDataLoss, "its records are missing");
}

TEST_F(RedisTest, AStandbyFollowsEachWriteAndTakesOverWhenTheLeaderResigns) {
  Opened leader = OpenUrl(redis_.url());
  Must(leader.Commit(Puts(1, {{"before", "1"}})));
  Opened standby = StandBy(redis_.url());
  Batch batch = Puts(2, {{"a", "1"}, {"b", "1"}});
  batch.Erase("a");
  batch.Erase("before");
  batch.Put("a", "2");
  Must(leader.Commit(batch));
  standby.RunUntil([&] { return standby.revision == 2; });
  EXPECT_EQ(standby.records, (Records{{"a", "2"}, {"b", "1"}}));
  EXPECT_EQ(standby.leader, "server:1");
  EXPECT_FALSE(standby.backend->HoldsLease());

  leader.backend->Resign();
  EXPECT_FALSE(leader.backend->HoldsLease());
  standby.RunUntil([&] { return standby.leads; });
  EXPECT_OK(standby.Commit(Puts(3, {{"c", "1"}})));
}

TEST_F(RedisTest, AStandbyThatTheLogHasLeftBehindGivesUp) {
  Opened leader = OpenUrl(redis_.url());
  const auto standby = Must(TryOpen(redis_.url(), "standby:1"));
  Must(standby->Load([](auto /*key*/, auto /*value*/) {}));
  Must(leader.Commit(Puts(1, {{"a", "1"}})));
  Must(leader.Commit(Puts(2, {{"a", "2"}})));
  redis_.Cli({"XTRIM", kLog, "MAXLEN", "1"});
  standby->Start(leader);
  leader.RunUntil([&] { return standby->health().failed; });
  EXPECT_FAILS(standby->health().problem, kAborted, "no longer leads on from revision 0");
}

TEST_F(RedisTest, ABackendThatWasReplacedStoresNothingMore) {
  Opened store = OpenUrl(redis_.url());
  redis_.Cli({"HSET", kHead, "epoch", "2-abc"});
  EXPECT_FAILS(store.Commit(Puts(1, {{"a", "1"}})), kAborted, "now belongs to");
  EXPECT_TRUE(store.backend->health().failed);
  EXPECT_FALSE(store.backend->HoldsLease());
  EXPECT_EQ(redis_.Cli({"HGET", kHead, "revision"}), "0");
}

TEST_F(RedisTest, ABatchThatIsStoredAlreadyIsNotAppliedAgain) {
  Opened store = OpenUrl(redis_.url());
  // As if this batch and a later one had been stored, and their replies lost.
  redis_.Cli({"HSET", kHead, "revision", "2"});
  EXPECT_OK(store.Commit(Puts(1, {{"a", "stale"}})));
  store.backend.reset();
  const Opened reopened = OpenUrl(redis_.url());
  EXPECT_EQ(reopened.revision, 2);
  EXPECT_THAT(reopened.records, IsEmpty());
}

TEST_F(RedisTest, TheLogHoldsTheLatestBatchesWithinItsLimit) {
  Opened store = OpenUrl(redis_.url());
  for (Revision revision = 1; revision <= 80; ++revision) {
    Must(store.Commit(Puts(revision, {{"a", std::string(kMiB, 'x')}})));
  }
  Batch last = Puts(90, {{"b", "2"}});
  last.Erase("a", "note");
  Must(store.Commit(last));
  EXPECT_EQ(redis_.Cli({"XLEN", kLog}), "50");
  EXPECT_THAT(redis_.Cli({"XREVRANGE", kLog, "+", "-", "COUNT", "1"}),
              testing::ContainsRegex("previous\n80\n.*revision\n90\n.*kinds\npe\nb\n2\na\nnote$"));
}

}  // namespace
}  // namespace gcs::storage
