#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/storage/opened.h"

namespace gcs::storage {
namespace {

constexpr char kHead[] = "RAYdefault@{RAYdefault@KV}:head";
constexpr char kLog[] = "RAYdefault@{RAYdefault@KV}:log";

class RedisTest : public StorageTest {
 protected:
  void SetUp() override { Must(redis_.Start()); }

  void ExpectRefusedUntouched(absl::string_view cause) {
    const std::string before = redis_.Cli({"DEBUG", "DIGEST"});
    EXPECT_FAILS(TryOpen(redis_.url()), kFailedPrecondition, cause);
    EXPECT_EQ(redis_.Cli({"DEBUG", "DIGEST"}), before);
  }

  std::string UrlFor(absl::string_view login) const {
    return absl::StrCat("redis://", login, "@127.0.0.1:", redis_.port());
  }

  RedisProcess redis_{{"--enable-debug-command", "yes"}};
};

TEST_F(RedisTest, NamespacesDoNotSeeEachOther) {
  {
    Opened a = OpenUrl(redis_.url() + "?namespace=a");
    Opened b = OpenUrl(redis_.url() + "?namespace=b");
    EXPECT_OK(a.Commit(Puts(1, {{"key", "a"}})));
    EXPECT_OK(b.Commit(Puts(5, {{"key", "b"}})));
  }
  EXPECT_EQ(OpenUrl(redis_.url() + "?namespace=a").records, (Records{{"key", "a"}}));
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
               redis_.url() + ": cannot reach Redis: Connection refused");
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

TEST_F(RedisTest, AStoreWhoseLeaseDoesNotRunOutIsRefusedUntouched) {
  EXPECT_OK(OpenUrl(redis_.url()).Commit(Puts(1, {{"a", "1"}})));
  redis_.Cli({"HSET", kHead, "lease_until", "9999999999999"});
  ExpectRefusedUntouched("in use by another server");
}

TEST_F(RedisTest, ABackendThatWasReplacedStoresNothingMore) {
  Opened store = OpenUrl(redis_.url());
  redis_.Cli({"HSET", kHead, "epoch", "2-abc"});
  EXPECT_FAILS(store.Commit(Puts(1, {{"a", "1"}})), kAborted, "another server");
  EXPECT_TRUE(store.backend->health().failed);
  EXPECT_FALSE(store.backend->HoldsLease());
  EXPECT_EQ(redis_.Cli({"HGET", kHead, "revision"}), "0");
}

TEST_F(RedisTest, ARedisThatWentBackIsNoticed) {
  Opened store = OpenUrl(redis_.url());
  EXPECT_OK(store.Commit(Puts(5, {{"a", "1"}})));
  redis_.Cli({"HSET", kHead, "revision", "3"});
  EXPECT_FAILS(store.Commit(Puts(6, {{"b", "2"}})), kDataLoss, "at revision 3");
}

TEST_F(RedisTest, AnOutageIsWaitedOutAndReported) {
  Opened store = OpenUrl(redis_.url());
  EXPECT_OK(store.Commit(Puts(1, {{"a", "1"}})));
  redis_.Cli({"SHUTDOWN", "SAVE"});
  std::optional<absl::Status> result;
  store.backend->Commit(Puts(2, {{"b", "2"}}), [&](absl::Status status) { result = status; });
  ASSERT_TRUE(WaitUntil([&] {
    return !store.backend->HoldsLease() &&
           absl::StrContains(store.backend->health().problem.message(), "Connection refused");
  }));
  loop_.RunUntilIdle();
  EXPECT_FALSE(result);

  Must(redis_.Start());
  ASSERT_TRUE(WaitUntil([&] { return loop_.RunUntilIdle(), result.has_value(); }));
  EXPECT_OK(*result);
  store.backend.reset();
  EXPECT_EQ(OpenUrl(redis_.url()).records, (Records{{"a", "1"}, {"b", "2"}}));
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
  last.Erase("a");
  Must(store.Commit(std::move(last)));
  EXPECT_EQ(redis_.Cli({"XLEN", kLog}), "65");
  EXPECT_THAT(redis_.Cli({"XREVRANGE", kLog, "+", "-", "COUNT", "1"}),
              testing::EndsWith("previous\n80\nrevision\n90\nputs\n1\nb\n2\na\n"));
}

}  // namespace
}  // namespace gcs::storage
