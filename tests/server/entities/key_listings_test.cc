#include <set>

#include "absl/strings/match.h"
#include "accessors/key_value_accessor.h"
#include "base/random.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

class KeyListingsTest : public ClusterTest {
 protected:
  std::vector<std::string> List(const KeyRange& range, uint32_t limit) {
    std::vector<std::string> keys;
    PageOptions next{limit};
    do {
      const auto page =
          Must(CALL(Page<v1::KeyValue>, store().Kv().AsyncListRange("ns", range, next, done)));
      for (const v1::KeyValue& entry : page.items) keys.push_back(entry.key());
      next.token = page.next_token;
    } while (!next.token.empty());
    return keys;
  }

  std::map<std::string, std::pair<uint64_t, uint64_t>> Namespaces() {
    std::map<std::string, std::pair<uint64_t, uint64_t>> all;
    PageOptions next{1};
    do {
      const auto page =
          Must(CALL(Page<v1::NamespaceUsage>, store().Kv().AsyncListNamespaces(next, done)));
      for (const auto& one : page.items) all[one.namespace_()] = {one.keys(), one.bytes()};
      next.token = page.next_token;
    } while (!next.token.empty());
    return all;
  }
};

TEST_F(KeyListingsTest, RangesInBothDirectionsAgreeWithASet) {
  Random random(1);
  const auto some_key = [&](size_t least) {
    std::string key(least + random.Below(7 - least), 0);
    for (char& byte : key) byte = "\0ab\xff"[random.Below(4)];
    return key;
  };
  std::set<std::string> keys;
  for (const char* neighbour : {"nr", "nt"}) store().Kv().AsyncPut(neighbour, "a", "", nullptr);
  for (int i = 0; i < 3000; ++i) {
    const std::string key = some_key(1);
    const bool puts = random.Below(3) > 0;
    puts ? store().Kv().AsyncPut("ns", key, "", nullptr)
         : store().Kv().AsyncDelete("ns", key, nullptr);
    puts ? keys.insert(key).second : keys.erase(key);
  }
  for (int round = 0; round < 200; ++round) {
    KeyRange range{some_key(0), some_key(0), some_key(0).substr(0, random.Below(2)),
                   random.Below(2) == 0};
    if (!range.end.empty() && range.end < range.start) std::swap(range.start, range.end);
    std::vector<std::string> expected;
    std::ranges::copy_if(keys, std::back_inserter(expected), [&](const std::string& key) {
      return key >= range.start && (range.end.empty() || key < range.end) &&
             absl::StartsWith(key, range.prefix);
    });
    if (range.reverse) std::ranges::reverse(expected);
    ASSERT_EQ(List(range, 1 + random.Below(200)), expected) << round;
  }
}

TEST_F(KeyListingsTest, ABackwardRangeAndAnotherQuerysTokenAreRefused) {
  Put("a");
  Put("b");
  const auto list = [&](KeyRange range, PageOptions page) {
    return CALL(Page<v1::KeyValue>, store().Kv().AsyncListRange("ns", range, page, done));
  };
  EXPECT_FAILS(list({.start = "b", .end = "a", .reverse = true}, {}), kInvalidArgument,
               "the start is the lower key");
  EXPECT_FAILS(list({.reverse = true}, {1, Must(list({}, {1})).next_token}), kInvalidArgument,
               "another query");
}

TEST_F(KeyListingsTest, ARangeShowsNothingThatIsNotStored) {
  Put("a");
  storage_.Hold();
  store().Kv().AsyncDelete("ns", "a", nullptr);
  const auto listed =
      START(Page<v1::KeyValue>, store().Kv().AsyncListRange("ns", {.reverse = true}, {}, done));
  EXPECT_FALSE(listed.done());
  storage_.Release();
  EXPECT_THAT(Must(Finish(listed)).items, IsEmpty());
}

TEST_F(KeyListingsTest, NamespacesAreCountedWithTheirLargeValues) {
  AddTask("in no namespace");
  Put("small");
  Put("large", std::string(3 * kMiB, 'x'));
  Put("large", std::string(2 * kMiB, 'x'));
  for (const char* name : {"gone", "other"})
    Must(CALL(PutResult, store().Kv().AsyncPut(name, "k", "v", done)));
  Must(CALL(bool, store().Kv().AsyncDelete("gone", "k", done)));
  const auto counted = Namespaces();
  ASSERT_EQ(counted.size(), 2);
  EXPECT_EQ(counted.at("other").first, 1);
  EXPECT_EQ(counted.at("ns").first, 2);
  EXPECT_NEAR(counted.at("ns").second, 2 * kMiB, 300);
  RestartServer();
  EXPECT_EQ(Namespaces(), counted);
}

}  // namespace
}  // namespace gcs
