#include "server/state/watch_hub.h"

#include "absl/strings/str_cat.h"
#include "proto/enums.h"
#include "tests/server/state/things.h"
#include "tests/support/matchers.h"

namespace gcs::state {
namespace {

constexpr uint64_t kHistory = 77;
constexpr size_t kLogBytes = 4 * kKiB;

class WatchHubTest : public testing::Test {
 protected:
  Revision Store(absl::FunctionRef<void(Transaction&)> write) {
    const Revision revision = Commit(database_, write);
    database_.MarkDurable(revision);
    return revision;
  }
  Revision Put(const std::string& name, const std::string& colour = "red") {
    return Store([&](Transaction& txn) { PutThing(txn, name, colour); });
  }
  Revision Erase(const std::string& name) {
    return Store([&](Transaction& txn) { txn.Erase(kThings, name); });
  }
  void PushOutOfTheLog(Revision revision) {
    while (hub_.log().floor().revision <= revision) Put("filler");
  }

  std::unique_ptr<Feed> Watch(const Selector& selector, const v1::Cursor* cursor = nullptr) {
    auto feed = hub_.Watch(selector, cursor);
    feed->OnWake([this] { ++wakes_; });
    return feed;
  }
  std::unique_ptr<Feed> Resume(const Selector& selector, Revision revision) {
    v1::Cursor cursor;
    hub_.log().SetCursor({revision, 0}, cursor);
    return Watch(selector, &cursor);
  }

  // One change at a time, to stop and go on at every possible place.
  std::vector<std::string> Pull(Feed& feed, size_t limit = SIZE_MAX) {
    std::vector<std::string> lines;
    const auto take = [&](absl::string_view encoded) {
      v1::AnyChange change;
      Thing thing;
      EXPECT_TRUE(change.ParseFromString(std::string(encoded)));
      EXPECT_TRUE(thing.ParseFromString(change.record()));
      lines.push_back(ShortName(v1::ChangeType_descriptor(), change.info().type()) +
                      (thing.node_id().empty() ? "" : " " + thing.node_id()));
      cursor_ = change.info().cursor();
      return false;
    };
    while (lines.size() < limit && feed.Pull(take)) {
    }
    return lines;
  }

  const Selector ours_{&kThings, "k"};
  Database database_{kOnlyThings};
  WatchHub hub_{database_, kHistory, kLogBytes};
  v1::Cursor cursor_;  // Of the last change that was pulled.
  int wakes_ = 0;
};

TEST_F(WatchHubTest, TheSnapshotStaysAsItWasWhileChangesFollowIt) {
  Put("k1");
  Put("k2");
  const auto feed = Watch(ours_);
  EXPECT_THAT(Pull(*feed, 1), ElementsAre("PUT k1"));
  Erase("k2");
  Put("k0");
  Put("other");
  EXPECT_THAT(Pull(*feed), ElementsAre("PUT k2", "SYNCED", "DELETE k2", "PUT k0"));
}

TEST_F(WatchHubTest, NothingIsShownBeforeItIsDurable) {
  const Revision first = Commit(database_, [](auto& txn) { PutThing(txn, "k1"); });
  const auto feed = Watch(ours_);
  const Revision second = Commit(database_, [](auto& txn) { PutThing(txn, "k2"); });
  EXPECT_THAT(Pull(*feed), IsEmpty());
  database_.MarkDurable(first);
  EXPECT_EQ(wakes_, 1);
  EXPECT_THAT(Pull(*feed), ElementsAre("PUT k1", "SYNCED"));
  database_.MarkDurable(second);
  EXPECT_THAT(Pull(*feed), ElementsAre("PUT k2"));
}

TEST_F(WatchHubTest, ARowThatLeavesTheFilterIsADelete) {
  const auto red = Watch(Coloured("red"));
  const auto green = Watch(Coloured("green"));
  Put("k", "red");
  Put("k", "green");
  EXPECT_THAT(Pull(*red), ElementsAre("SYNCED", "PUT k", "DELETE k"));
  EXPECT_THAT(Pull(*green), ElementsAre("SYNCED", "PUT k"));
}

TEST_F(WatchHubTest, AChangeReachesJustTheFeedsWhosePrefixOrFilterItMatches) {
  std::vector<std::pair<Selector, std::unique_ptr<Feed>>> feeds;
  for (const Selector& selector :
       {Selector{&kThings}, Selector{&kThings, "a"}, Selector{&kThings, "ab"},
        Selector{&kThings, "ab"}, Selector{&kThings, "abcd"}, Selector{&kThings, "b"},
        Selector{&kThings}.Only("ab"), Coloured("red"), Coloured("green")}) {
    Pull(*feeds.emplace_back(selector, Watch(selector)).second);
  }
  for (const char* name : {"ab", "abc", "a", "b", "abcde", "abd", "c"}) {
    Put(name, name[1] == 'b' ? "red" : "green");
    for (const auto& [selector, feed] : feeds) {
      const bool matches = selector.Matches(database_.Find(kThings, name));
      EXPECT_EQ(Pull(*feed).size(), matches ? 1 : 0) << name << " for " << selector.prefix;
    }
    feeds.erase(feeds.begin() + 2);
  }
}

TEST_F(WatchHubTest, ResumingAtAndAroundTheOldestKeptRevisionWhichIsADelete) {
  for (const char* name : {"k1", "k2", "k3", "k4"}) Put(name);
  const Revision dropped = Erase("k1");
  const Revision oldest = Erase("k2");
  Erase("k3");
  PushOutOfTheLog(dropped);
  ASSERT_EQ(hub_.log().floor().revision, oldest);

  EXPECT_THAT(Pull(*Resume(ours_, oldest - 1)), ElementsAre("GAP", "PUT k4", "SYNCED"));
  EXPECT_THAT(Pull(*Resume(ours_, oldest)), ElementsAre("SYNCED", "DELETE k2", "DELETE k3"));
  EXPECT_THAT(Pull(*Resume(ours_, oldest + 1)), ElementsAre("SYNCED", "DELETE k3"));
}

TEST_F(WatchHubTest, ResumingWithinATransactionRepeatsAndSkipsNothing) {
  const auto feed = Watch(ours_);
  Store([](Transaction& txn) {
    for (const char* name : {"k1", "k2", "k3"}) PutThing(txn, name);
  });
  EXPECT_THAT(Pull(*feed, 2), ElementsAre("SYNCED", "PUT k1"));
  EXPECT_THAT(Pull(*Watch(ours_, &cursor_)), ElementsAre("SYNCED", "PUT k2", "PUT k3"));
  EXPECT_THAT(Pull(*Watch(ours_, &cursor_)), ElementsAre("SYNCED"));
}

TEST_F(WatchHubTest, ACursorFromTheFutureOrAnotherHistoryIsAGap) {
  const Revision newest = Put("k");
  EXPECT_THAT(Pull(*Resume(ours_, newest + 2)), ElementsAre("GAP", "PUT k", "SYNCED"));
  cursor_.set_history_id(kHistory + 1);
  EXPECT_THAT(Pull(*Watch(ours_, &cursor_)), ElementsAre("GAP", "PUT k", "SYNCED"));
}

TEST_F(WatchHubTest, AStalledFeedHoldsNothingAndLearnsOfTheGap) {
  Put("k1");
  Put("k2");
  const auto live = Watch(ours_);
  const auto in_snapshot = Watch(ours_);
  Pull(*live);
  Pull(*in_snapshot, 1);
  Erase("k1");
  for (int i = 0; i < 1000; ++i) {
    Put("k2");
    ASSERT_LE(hub_.log().bytes(), kLogBytes);
  }
  EXPECT_EQ(wakes_, 1);
  EXPECT_THAT(Pull(*live), ElementsAre("GAP", "PUT k2", "SYNCED"));
  EXPECT_THAT(Pull(*in_snapshot), ElementsAre("GAP", "PUT k2", "SYNCED"));
}

TEST_F(WatchHubTest, AQuietFeedIsNeitherWokenNorOutrunByOtherChanges) {
  const auto feed = Watch(Selector{&kThings}.Only("k"));
  Pull(*feed);
  PushOutOfTheLog(Put("k-other"));
  EXPECT_EQ(wakes_, 0);
  Put("k");
  EXPECT_THAT(Pull(*feed), ElementsAre("PUT k"));
}

}  // namespace
}  // namespace gcs::state
