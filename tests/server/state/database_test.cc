#include <map>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "server/state/committer.h"
#include "testing/manual_loop.h"
#include "tests/server/state/things.h"
#include "tests/support/matchers.h"
#include "tests/support/test_storage.h"

namespace gcs::state {
namespace {

std::vector<std::string> Names(Transaction& txn, const Selector& selector,
                               size_t limit = SIZE_MAX) {
  std::vector<std::string> names;
  txn.Scan(selector, "", [&](const Row& row, absl::string_view /*position*/) {
    names.emplace_back(row.key());
    return names.size() < limit;
  });
  return names;
}

class DatabaseTest : public testing::TestWithParam<int> {
 protected:
  DatabaseTest() { Restart(); }

  void Restart() {
    committer_.reset();
    database_.emplace(kOnlyThings);
    Must(committer_.emplace(loop_, *database_, storage_.Open()).Recover());
  }

  Revision DependencyOf(absl::FunctionRef<void(Transaction&)> read) {
    Transaction txn(*database_);
    read(txn);
    return txn.depends_on();
  }

  ManualLoop loop_;
  TestStorage storage_{loop_};
  std::optional<Database> database_;
  std::optional<Committer> committer_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, DatabaseTest, testing::Range(0, 5));

TEST_P(DatabaseTest, MatchesAModelThroughCommitsRollbacksAndCrashes) {
  using Model = std::map<std::string, std::string>;
  Random random(GetParam());
  const std::string colours[] = {"", "red", "re", "green"};
  Model model;
  Model stored;
  for (int step = 0; step < 1500; ++step) {
    {
      Transaction txn(*database_);
      Model changed = model;
      for (uint64_t n = random.Below(6); n > 0; --n) {
        const std::string name = absl::StrCat(random.Below(100));
        if (random.Below(3) == 0) {
          txn.Erase(kThings, name);
          changed.erase(name);
        } else {
          PutThing(txn, name, changed[name] = colours[random.Below(4)]);
        }
      }
      if (random.Below(4) != 0) {
        txn.Commit();
        model = changed;
      }
    }
    if (random.Below(5) == 0) {
      loop_.RunUntilIdle();
      stored = model;
      ASSERT_EQ(database_->size(kThings).rows, model.size());
    } else if (random.Below(30) == 0) {
      Restart();
      model = stored;
    }

    Transaction txn(*database_);
    for (const std::string& colour : colours) {
      std::vector<std::string> expected;
      for (const auto& [name, its] : model) {
        if (colour.empty() || its == colour) expected.push_back(name);
      }
      ASSERT_EQ(Names(txn, Coloured(colour)), expected) << "step " << step;
    }
  }
}

TEST_F(DatabaseTest, AReadDependsOnJustTheRowsAndRangesThatItTouched) {
  const Revision stored = Commit(*database_, [](Transaction& txn) {
    for (const char* name : {"a1", "a2", "a3", "b1"}) PutThing(txn, name, "red");
    PutThing(txn, "c1", "green");
    PutThing(txn, "d1", "blue");
  });
  loop_.RunUntilIdle();
  const Revision erased = Commit(*database_, [](auto& txn) { txn.Erase(kThings, "a3"); });
  const Revision moved = Commit(*database_, [](auto& txn) { PutThing(txn, "c1", "yellow"); });

  EXPECT_EQ(DependencyOf([](auto& txn) { txn.Find(kThings, "a1"); }), stored);
  EXPECT_EQ(DependencyOf([](auto& txn) { txn.Find(kThings, "never"); }), 0);
  EXPECT_EQ(DependencyOf([](auto& txn) { txn.Find(kThings, "a3"); }), erased);
  EXPECT_EQ(DependencyOf([](auto& txn) { txn.Find(kThings, "c1"); }), moved);
  EXPECT_EQ(DependencyOf([](auto& txn) { Names(txn, {&kThings, "a"}); }), erased);
  EXPECT_EQ(DependencyOf([](auto& txn) { Names(txn, {&kThings, "a"}, 2); }), stored);
  EXPECT_EQ(DependencyOf([](auto& txn) { Names(txn, {&kThings, "b"}); }), stored);
  EXPECT_EQ(DependencyOf([](auto& txn) { Names(txn, Coloured("green")); }), moved);
  EXPECT_EQ(DependencyOf([](auto& txn) { Names(txn, Coloured("blue")); }), stored);

  loop_.RunUntilIdle();
  EXPECT_EQ(DependencyOf([](auto& txn) { txn.Find(kThings, "a3"); }), 0);
}

TEST_F(DatabaseTest, WhileOneBatchIsOnItsWayTheNextCollects) {
  storage_.Hold();
  for (int i = 0; i < 100; ++i) {
    Commit(*database_, [&](auto& txn) { PutThing(txn, absl::StrCat(i)); });
    loop_.RunUntilIdle();
  }
  EXPECT_EQ(database_->durable(), 0);
  storage_.Release();
  loop_.RunUntilIdle();
  EXPECT_EQ(database_->durable(), 100);
  EXPECT_EQ(storage_.batches, 2);
}

TEST_F(DatabaseTest, AGroupIsNeverSplitBetweenBatches) {
  storage_.Hold();
  for (int group_number = 0; group_number < 4; ++group_number) {
    const Database::Group group(*database_);
    for (int i = 0; !group.full(); ++i) {
      Commit(*database_, [&](auto& txn) { PutThing(txn, absl::StrCat(group_number, "/", i)); });
    }
  }
  loop_.RunUntilIdle();
  storage_.ReleaseOne();
  EXPECT_EQ(storage_.contents.records.size(), 3 * 512);
}

TEST_F(DatabaseTest, ADamagedStoreIsRefusedWithTheCause) {
  const auto recover = [&](const std::string& key, const std::string& value) {
    storage_.contents = {.records = {{key, value}}, .revision = 1};
    Database database(kOnlyThings);
    return Committer(loop_, database, storage_.Open()).Recover();
  };
  const std::string first(std::string(7, '\0') + '\1');
  EXPECT_OK(recover("\1a", first));
  EXPECT_FAILS(recover("\1a", "short"), kDataLoss, "cut short");
  EXPECT_FAILS(recover("\1a", first + "\xff"), kDataLoss, "'a' of table things is damaged");
  EXPECT_FAILS(recover("\x77z", first), kDataLoss, "unknown table 119");
  EXPECT_FAILS(recover("\1a", std::string(7, '\0') + '\2'), kDataLoss, "a row of revision 2");
}

}  // namespace
}  // namespace gcs::state
