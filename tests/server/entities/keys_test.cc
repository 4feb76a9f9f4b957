#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class KeysTest : public ClusterTest {
 protected:
  KeyValueAccessor& kv() { return store().Kv(); }

  absl::StatusOr<PutResult> PutWith(const std::string& key, const PutOptions& options) {
    return CALL(PutResult, kv().AsyncPut("ns", key, "new", options, done));
  }
  absl::StatusOr<Page<v1::KeyValue>> List(const std::string& prefix, const PageOptions& page = {}) {
    return CALL(Page<v1::KeyValue>, kv().AsyncList("ns", prefix, page, done));
  }
  void PutMany(const std::string& prefix, int count) {
    for (int i = 0; i < count; ++i) kv().AsyncPut("ns", absl::StrCat(prefix, i), "v", nullptr);
    loop_.RunUntilIdle();
  }
};

TEST_F(KeysTest, KeysAndValuesAreAnyBytes) {
  const std::string key("\0\xff", 2);
  const PutResult first = Must(CALL(PutResult, kv().AsyncPut("ns", key, key + key, done)));
  EXPECT_TRUE(first.created);
  EXPECT_EQ(Value(key), key + key);
  const PutResult second = Must(CALL(PutResult, kv().AsyncPut("ns", key, "", done)));
  EXPECT_FALSE(second.created);
  EXPECT_EQ(second.revision, first.revision + 1);
  const v1::KeyValue entry = Must(CALL(v1::KeyValue, kv().AsyncGet("ns", key, done)));
  EXPECT_EQ(entry.value(), "");
  EXPECT_EQ(entry.revision(), second.revision);
  EXPECT_EQ(entry.create_revision(), first.revision);
  Delete(key);
  EXPECT_EQ(Value(key), "absent");
  EXPECT_FALSE(Must(CALL(bool, kv().AsyncDelete("ns", key, done))));
}

TEST_F(KeysTest, NamespacesDoNotOverlap) {
  Put("a");
  Must(CALL(PutResult, kv().AsyncPut("n", "sa", "other", done)));
  Must(CALL(PutResult, kv().AsyncPut("", "a", "other", done)));
  EXPECT_EQ(Must(CALL(uint64_t, kv().AsyncDeletePrefix("n", "", done))), 1);
  EXPECT_EQ(Must(CALL(uint64_t, kv().AsyncDeletePrefix("", "", done))), 1);
  EXPECT_EQ(Value("a"), "v");
}

TEST_F(KeysTest, MultiGetYieldsThoseThatExistInTheOrderAsked) {
  const std::string big(900 * kKiB, 'b');
  Put("a", big);
  Put("b", big);
  Put("c");
  const auto entries =
      Must(CALL(std::vector<v1::KeyValue>, kv().AsyncMultiGet("ns", {"c", "x", "a", "b"}, done)));
  EXPECT_THAT(Ids(entries), ElementsAre("c", "a", "b"));
  EXPECT_TRUE(entries[1].value() == big);
}

TEST_F(KeysTest, AWriteWhoseConditionFailsChangesNothing) {
  const Revision created = Put("k", "first");
  const Revision current = Put("k", "old");
  EXPECT_FAILS(CALL(PutResult, kv().AsyncPutIfAbsent("ns", "k", "new", done)), kAlreadyExists);
  EXPECT_FAILS(CALL(PutResult, kv().AsyncCompareAndSwap("ns", "k", "x", "new", done)), kAborted);
  EXPECT_FAILS(PutWith("k", {.condition = IfRevision(created)}), kAborted, "is at revision");
  EXPECT_FAILS(PutWith("k", {.condition = IfRevision(0)}), kAborted, "exists already");
  EXPECT_FAILS(PutWith("k", {.condition = IfCreatedAt(current)}), kAborted, "was created at");
  EXPECT_FAILS(PutWith("x", {.condition = IfExists()}), kAborted, "does not exist");
  EXPECT_FAILS(PutWith("x", {.condition = IfValue("")}), kAborted, "does not exist");
  EXPECT_FAILS(CALL(bool, kv().AsyncDelete("ns", "k", IfValue("x"), done)), kAborted);
  EXPECT_EQ(Value("k"), "old");

  EXPECT_EQ(Must(PutWith("k", {.condition = IfRevision(current)})).revision, current + 1);
  EXPECT_OK(PutWith("k", {.condition = IfCreatedAt(created)}));
  EXPECT_OK(CALL(PutResult, kv().AsyncCompareAndSwap("ns", "k", "new", "newer", done)));
  EXPECT_OK(CALL(PutResult, kv().AsyncPutIfAbsent("ns", "x", "new", done)));
}

TEST_F(KeysTest, ATransactionAppliesWholeAtOneRevisionOrNotAtAll) {
  const Revision guard = Put("guard");
  Put("old");
  Recorder<v1::KeyValue> seen;
  FOLLOW(seen, kv().AsyncSubscribePrefix("ns", "", on_change, done));
  seen.Take();
  const auto run = [&](const KeyTransaction& txn) {
    return CALL(Revision, kv().AsyncTransact(txn, done));
  };
  const KeyTransaction writes = KeyTransaction().Put("ns", "new", "1").Delete("ns", "old");

  EXPECT_FAILS(run(KeyTransaction(writes).If("ns", "guard", IfAbsent())), kAborted, "'guard'");
  EXPECT_FAILS(run(KeyTransaction(writes).Put("ns", "guard", "", {.condition = IfAbsent()})),
               kAborted);
  EXPECT_FAILS(run(KeyTransaction(writes).Put("ns", "", "")), kInvalidArgument, "key is empty");
  EXPECT_FAILS(run(KeyTransaction(writes).Delete("ns", "new")), kInvalidArgument, "twice");
  EXPECT_THAT(Ids(Must(List("")).items), ElementsAre("guard", "old"));
  EXPECT_THAT(seen.Take(), IsEmpty());

  const Revision revision = Must(run(KeyTransaction(writes).If("ns", "guard", IfRevision(guard))));
  EXPECT_THAT(seen.Take(), ElementsAre("put new", "delete old"));
  EXPECT_EQ(seen.changes().back().revision, revision);
  EXPECT_EQ(seen.view().at("new").revision(), revision);
}

TEST_F(KeysTest, ListingIsOrderedAndPaged) {
  for (const char* key : {"p/b", "p/\xff", "p/a", "p", "q"}) Put(key);
  const auto first = Must(List("p/", {.limit = 2}));
  EXPECT_THAT(Ids(first.items), ElementsAre("p/a", "p/b"));
  Delete("p/b");
  const auto second = Must(List("p/", {.limit = 1, .token = first.next_token}));
  EXPECT_THAT(Ids(second.items), ElementsAre("p/\xff"));
  EXPECT_EQ(second.next_token, "");
  EXPECT_EQ(second.revision, first.revision + 1);

  EXPECT_FAILS(List("p", {.token = first.next_token}), kInvalidArgument, "page token");
  EXPECT_FAILS(List("p/", {.token = first.next_token + "x"}), kInvalidArgument, "page token");
  EXPECT_FAILS(List("p/", {.token = "x"}), kInvalidArgument, "page token");
  const auto keys = Must(CALL(Page<v1::KeyValue>, kv().AsyncListKeys("ns", "q", {}, done)));
  EXPECT_EQ(keys.items.at(0).value(), "");
  EXPECT_EQ(keys.items.at(0).value_size(), 1);
}

TEST_F(KeysTest, APageIsBoundedInBytes) {
  for (const char* key : {"a", "b", "c"}) Put(key, std::string(300 * kKiB, 'x'));
  const auto page = Must(List(""));
  EXPECT_THAT(Ids(page.items), ElementsAre("a", "b"));
  EXPECT_THAT(Ids(Must(List("", {.token = page.next_token})).items), ElementsAre("c"));
}

TEST_F(KeysTest, DeletingAHugePrefixSeemsToHappenAtOneInstantEvenAcrossACrash) {
  PutMany("big/", 5000);
  Put("other");
  Accessors& reader = NewClient();
  storage_.Hold();
  const auto deleted = START(uint64_t, kv().AsyncDeletePrefix("ns", "big/", done));
  storage_.ReleaseOne();
  EXPECT_EQ(Must(Finish(deleted)), 5000);
  ASSERT_GT(Rows("keys"), 4000);

  EXPECT_EQ(Value("other"), "v");
  const auto read = START(v1::KeyValue, reader.Kv().AsyncGet("ns", "big/999", done));
  const auto listed = START(Page<v1::KeyValue>, reader.Kv().AsyncList("ns", "", {}, done));
  const auto put = START(PutResult, kv().AsyncPut("ns", "big/998", "again", done));
  RestartServer();

  EXPECT_FAILS(read.result(), kNotFound);
  EXPECT_LE(Must(listed.result()).items.size(), 2);
  EXPECT_TRUE(Must(put.result()).created);
  EXPECT_THAT(Ids(Must(List("")).items), ElementsAre("big/998", "other"));
  EXPECT_LE(storage_.largest_batch_writes, storage::kMaxBatchWrites);
}

TEST_F(KeysTest, AKeyLivesForItsTimeToLiveFromItsLastRenewal) {
  const Revision revision = Must(PutWith("k", {.ttl = absl::Seconds(5)})).revision;
  loop_.Advance(absl::Seconds(4));
  EXPECT_FAILS(CALL(void, kv().AsyncRenew("ns", "k", revision + 1, done)), kAborted);
  EXPECT_OK(CALL(void, kv().AsyncRenew("ns", "k", revision, done)));
  loop_.Advance(absl::Seconds(5) - absl::Milliseconds(1));
  EXPECT_EQ(Value("k"), "new");
  loop_.Advance(absl::Milliseconds(1));
  EXPECT_EQ(Value("k"), "absent");
  EXPECT_FAILS(CALL(void, kv().AsyncRenew("ns", "k", done)), kNotFound);
}

TEST_F(KeysTest, APutReplacesTheLifetime) {
  AddNode("n");
  Must(PutWith("k", {.ttl = absl::Seconds(1), .node_id = "n"}));
  Put("k");
  KillNode("n");
  loop_.Advance(absl::Seconds(2));
  EXPECT_EQ(Value("k"), "v");
  EXPECT_FAILS(CALL(void, kv().AsyncRenew("ns", "k", done)), kFailedPrecondition,
               "no time to live");
}

TEST_F(KeysTest, AKeyGoesWithItsNodeOrJob) {
  AddNode("n");
  AddJob("j");
  Must(PutWith("of-node", {.node_id = "n"}));
  Must(PutWith("of-job", {.job_id = "j"}));
  Recorder<v1::KeyValue> seen;
  FOLLOW(seen, kv().AsyncSubscribePrefix("ns", "of-", on_change, done));
  KillNode("n");
  FinishJob("j");
  EXPECT_THAT(seen.Take(),
              ElementsAre("put of-job", "put of-node", "delete of-node", "delete of-job"));
  EXPECT_FAILS(PutWith("k", {.node_id = "n"}), kFailedPrecondition, "node 'n' is dead");
  EXPECT_FAILS(PutWith("k", {.job_id = "j"}), kFailedPrecondition, "job 'j' has finished");
  EXPECT_FAILS(PutWith("k", {.job_id = "x"}), kNotFound, "job 'x'");
}

TEST_F(KeysTest, ASubscriptionToOneKeyIgnoresLongerOnes) {
  Recorder<v1::KeyValue> seen;
  FOLLOW(seen, kv().AsyncSubscribe("ns", "k", on_change, done));
  Put("k2");
  Put("k", "last");
  Delete("k");
  EXPECT_THAT(seen.Take(), ElementsAre("put k", "delete k"));
  EXPECT_EQ(seen.changes().back().record.value(), "last");
}

}  // namespace
}  // namespace gcs
