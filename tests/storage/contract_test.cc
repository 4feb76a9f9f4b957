#include "absl/strings/str_cat.h"
#include "storage/local/memory_backend.h"
#include "tests/storage/opened.h"
#include "tools/process/postgres.h"

namespace gcs::storage {
namespace {

// What every backend promises.
class ContractTest : public StorageTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "redis") Must(redis_.emplace().Start());
    if (GetParam() == "postgres") Must(postgres_.emplace().Start());
  }

  Opened Reopen() {
    if (GetParam() == "memory") return {loop_, OpenMemory(loop_, &contents_)};
    if (postgres_) return OpenUrl(postgres_->url());
    return OpenUrl(redis_ ? redis_->url() : "disk:" + directory_.Path("a/b"));
  }

 private:
  MemoryContents contents_;
  const TempDir directory_;
  std::optional<RedisProcess> redis_;
  std::optional<PostgresProcess> postgres_;
};

INSTANTIATE_TEST_SUITE_P(All, ContractTest, testing::Values("memory", "disk", "redis", "postgres"),
                         [](const auto& info) { return info.param; });

TEST_P(ContractTest, ANewStoreIsEmptyAndHealthy) {
  const Opened store = Reopen();
  EXPECT_EQ(store.revision, 0);
  EXPECT_THAT(store.records, IsEmpty());
  EXPECT_OK(store.backend->health().problem);
}

TEST_P(ContractTest, AnyBytesComeBack) {
  const Records records = {{std::string("\0\xff\r\n", 4), std::string("\0", 1)},
                           {"empty", ""},
                           {"head", "the name of a key of the backend's own"},
                           {"mebibyte", random_.Bytes(kMiB)}};
  EXPECT_OK(Reopen().Commit(Puts(7, records)));
  const Opened store = Reopen();
  EXPECT_EQ(store.revision, 7);
  EXPECT_TRUE(store.records == records);
}

TEST_P(ContractTest, WritesWithinABatchApplyInOrder) {
  Batch batch = Puts(1, {{"gone", "1"}, {"back", "1"}, {"twice", "1"}});
  batch.Erase("gone");
  batch.Erase("back");
  batch.Erase("never there");
  batch.Put("back", "2");
  batch.Put("twice", "2", "3");
  EXPECT_OK(Reopen().Commit(batch));
  EXPECT_EQ(Reopen().records, (Records{{"back", "2"}, {"twice", "23"}}));
}

TEST_P(ContractTest, RevisionsMaySkipAsFarAsTheClockInMicroseconds) {
  constexpr Revision kHigh = 1'800'000'000'000'001;
  EXPECT_OK(Reopen().Commit(Puts(kHigh, {{"a", "1"}})));
  EXPECT_OK(Reopen().Commit(Puts(kHigh + 1, {{"b", "2"}})));
  const Opened store = Reopen();
  EXPECT_EQ(store.revision, kHigh + 1);
  EXPECT_EQ(store.records.size(), 2);
}

TEST_P(ContractTest, TakesTheLargestBatchesOfPutsAndOfErases) {
  Batch puts = Puts(1, {});
  Batch erases = Puts(2, {});
  for (size_t i = 0; i < kMaxBatchWrites; ++i) {
    puts.Put(absl::StrCat(i), "v");
    erases.Erase(absl::StrCat(i + 1));
  }
  EXPECT_OK(Reopen().Commit(puts));
  EXPECT_EQ(Reopen().records.size(), kMaxBatchWrites);
  EXPECT_OK(Reopen().Commit(erases));
  EXPECT_EQ(Reopen().records, (Records{{"0", "v"}}));
}

TEST_P(ContractTest, BatchesSentWithoutWaitingApplyAndCompleteInOrder) {
  MemoryContents model;
  for (int round = 0; round < 3; ++round) {
    const Opened store = Reopen();
    ASSERT_EQ(store.records, model.records);
    ASSERT_EQ(store.revision, model.revision);
    std::vector<Revision> sent;
    std::vector<Revision> completed;
    for (int i = 0; i < 100; ++i) {
      Batch batch = Puts(model.revision + 1 + random_.Below(3), {});
      for (uint64_t n = 1 + random_.Below(20); n > 0; --n) {
        const std::string key = absl::StrCat(random_.Below(300));
        random_.Below(3) == 0 ? batch.Erase(key) : batch.Put(key, random_.Bytes(8));
      }
      model.Apply(batch);
      sent.push_back(model.revision);
      store.backend->Commit(std::move(batch), [&, revision = model.revision](absl::Status status) {
        EXPECT_OK(status);
        completed.push_back(revision);
      });
    }
    ASSERT_TRUE(WaitUntil([&] { return loop_.RunUntilIdle(), completed.size() == sent.size(); }));
    EXPECT_EQ(completed, sent);
  }
}

}  // namespace
}  // namespace gcs::storage
