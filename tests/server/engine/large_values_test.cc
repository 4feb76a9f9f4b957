#include "accessors/key_value_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class LargeValuesTest : public ClusterTest {
 protected:
  static std::string Large(char first) {
    std::string value(5 * kMiB + 3, first);
    for (size_t i = 0; i < value.size(); i += 1000) value[i] = static_cast<char>(first + i / 1000);
    return value;
  }
  static constexpr uint64_t kChunks = 21;

  // Returns when some of its chunks are stored and more are held back.
  Pending<PutResult> StartUpload(Accessors& client, const PutOptions& options = {}) {
    storage_.Hold();
    const auto put = START(PutResult, client.Kv().AsyncPut("ns", "k", Large('a'), options, done));
    storage_.ReleaseOne();
    loop_.RunUntilIdle();
    EXPECT_GT(Rows("chunks"), 0);
    EXPECT_LT(Rows("chunks"), kChunks);
    return put;
  }
};

TEST_F(LargeValuesTest, EachSizeAroundTheThresholdComesBack) {
  for (const size_t size : {kMiB - 100, kMiB, kMiB + 1, 2 * kMiB}) {
    const std::string value = Large('a').substr(0, size);
    Put("k", value);
    RestartServer();
    EXPECT_TRUE(Value("k") == value) << size;
  }
  EXPECT_LE(storage_.largest_batch_bytes, kMiB + kKiB);
}

TEST_F(LargeValuesTest, SmallCallsOfTheSameClientGoOnAndSeeTheOldValue) {
  Put("k", "old");
  const auto put = StartUpload(store());
  EXPECT_EQ(Value("k"), "old");
  const auto small = START(PutResult, store().Kv().AsyncPut("ns", "small", "v", done));
  for (int batch = 0; batch < 2; ++batch) {
    storage_.ReleaseOne();
    loop_.RunUntilIdle();
  }
  EXPECT_OK(small.result());
  EXPECT_FALSE(put.done());
  storage_.Release();
  EXPECT_OK(Finish(put));
  EXPECT_TRUE(Value("k") == Large('a'));
}

TEST_F(LargeValuesTest, ListingsAndSubscriptionsGiveJustTheSize) {
  Recorder<v1::KeyValue> seen;
  FOLLOW(seen, store().Kv().AsyncSubscribe("ns", "k", on_change, done));
  Put("k", Large('a'));
  const auto page = Must(CALL(Page<v1::KeyValue>, store().Kv().AsyncList("ns", "", {}, done)));
  for (const v1::KeyValue& entry : {page.items.at(0), seen.view().at("k")}) {
    EXPECT_EQ(entry.value(), "");
    EXPECT_EQ(entry.value_size(), Large('a').size());
  }
  EXPECT_FAILS(CALL(PutResult, store().Kv().AsyncCompareAndSwap("ns", "k", "", "x", done)),
               kAborted);
}

TEST_F(LargeValuesTest, ATransactionTakesSeveralAndTheirChunksGoWithThem) {
  Must(CALL(Revision,
            store().Kv().AsyncTransact(
                KeyTransaction().Put("ns", "a", Large('a')).Put("ns", "b", Large('b')), done)));
  const auto both =
      Must(CALL(std::vector<v1::KeyValue>, store().Kv().AsyncMultiGet("ns", {"a", "b"}, done)));
  EXPECT_TRUE(both.at(0).value() == Large('a') && both.at(1).value() == Large('b'));
  Put("a", Large('c'));
  EXPECT_EQ(Rows("chunks"), 2 * kChunks);
  Put("a", "small");
  Delete("b");
  EXPECT_EQ(Rows("chunks") + Rows("large_values") + Rows("cleanups"), 0);
}

TEST_F(LargeValuesTest, ACrashInTheMiddleLeavesNoOrphansAndThePutStillHappens) {
  const auto put = StartUpload(store());
  RestartServer();
  EXPECT_OK(put.result());
  EXPECT_TRUE(Value("k") == Large('a'));
  EXPECT_EQ(Rows("chunks"), kChunks);
}

TEST_F(LargeValuesTest, AConditionIsTestedAgainWhenTheValueIsPublished) {
  const auto put = StartUpload(NewClient(), {.condition = IfAbsent()});
  store().Kv().AsyncPut("ns", "k", "first", nullptr);
  loop_.RunUntilIdle();
  storage_.Release();
  EXPECT_FAILS(Finish(put), kAlreadyExists);
  loop_.Advance(absl::Seconds(1));
  EXPECT_EQ(Value("k"), "first");
  EXPECT_EQ(Rows("chunks"), 0);
}

}  // namespace
}  // namespace gcs
