// What every SharedStore promises, and so what the simulation may take for granted.

#include "storage/replication/shared_store.h"

#include "storage/postgres/store.h"
#include "storage/redis/store.h"
#include "tests/simulation/fiber.h"
#include "tests/simulation/store.h"
#include "tests/storage/opened.h"
#include "tools/process/postgres.h"

namespace gcs::storage {
namespace {

using testing::Field;

Epoch First() { return {1, "first"}; }
Epoch Second() { return {2, "second"}; }

LogEntry Entry(Revision from, Batch batch) {
  const Position to{batch.revision, "first"};
  return {{from, from == 0 ? "" : "first"}, to, std::make_shared<const Batch>(std::move(batch))};
}

// The real stores serve all tests, each in a namespace of its own.
struct Servers {
  Servers() {
    Must(redis.Start());
    Must(postgres.Start());
    Must(bouncer.Start(postgres));
  }

  RedisProcess redis;
  PostgresProcess postgres;
  PgBouncerProcess bouncer;
  int namespaces = 0;
};

class SharedStoreTest : public testing::TestWithParam<std::string> {
 protected:
  static void SetUpTestSuite() { servers_ = std::make_unique<Servers>(); }
  static void TearDownTestSuite() { servers_.reset(); }

  // The model can be used only on a fiber.
  void Check(absl::FunctionRef<void()> body) {
    if (GetParam() != "model") {
      const std::string name = absl::StrCat("&namespace=n", ++servers_->namespaces);
      store_ = Connect(name);
      other_ = Connect(name);
      return body();
    }
    simulation::Universe universe(1);
    simulation::Loop loop(universe);
    simulation::Store model(universe);
    const bool is_cut_off = false;
    store_ = model.Connect(is_cut_off);
    other_ = model.Connect(is_cut_off);
    bool has_ended = false;
    simulation::Fiber fiber(loop);
    fiber.Start([&] { body(), has_ended = true; });
    universe.Run(absl::Minutes(1));
    EXPECT_TRUE(has_ended);
  }

  Head ReadHead() { return Must(other_->ReadHead(nullptr)); }
  bool Take(const Epoch& epoch) {
    return Must(store_->Take(ReadHead(), {epoch, epoch.holder + ":1", absl::Seconds(1)}));
  }
  bool Append(std::vector<LogEntry> entries) { return Must(store_->Append(First(), 0, entries)); }
  Records ScanAll() {
    Records records;
    std::string cursor;
    do {
      Must(other_->Scan(cursor, [&](absl::string_view key, auto value) {
        records.erase(std::string(key));
        if (value) records.emplace(key, *value);
      }));
    } while (!cursor.empty());
    return records;
  }

  std::unique_ptr<SharedStore> store_;
  std::unique_ptr<SharedStore> other_;

 private:
  static std::unique_ptr<SharedStore> Connect(const std::string& option) {
    if (GetParam() == "redis") {
      return Must(
          OpenRedisStore(std::get<RedisUrl>(Must(ParseStoreUrl(servers_->redis.url() + option)))));
    }
    const std::string url =
        GetParam() == "postgres" ? servers_->postgres.url() : servers_->bouncer.url();
    return Must(OpenPostgresStore(std::get<PostgresUrl>(Must(ParseStoreUrl(url + option)))));
  }

  static inline std::unique_ptr<Servers> servers_;
};

INSTANTIATE_TEST_SUITE_P(All, SharedStoreTest,
                         testing::Values("model", "redis", "postgres", "pgbouncer"),
                         [](const auto& info) { return info.param; });

TEST_P(SharedStoreTest, AStoreThatDoesNotExistIsEmptyAndTakesNoWrite) {
  Check([&] {
    const Standby standby{"standby:1", 0};
    EXPECT_EQ(Must(store_->ReadHead(&standby)).claim.epoch, Epoch());
    EXPECT_FALSE(Append({Entry(0, Puts(1, {{"a", "1"}}))}));
    EXPECT_FALSE(Append({}));
    EXPECT_FALSE(Must(store_->Stage(First(), 0, Puts(0, {{"a", "1"}}))));
    EXPECT_FALSE(Must(store_->Replace(First(), 0, {1, "first"})));
    EXPECT_EQ(ReadHead().position, Position());
    EXPECT_THAT(ScanAll(), IsEmpty());
    EXPECT_THAT(Must(store_->ReadLog(0)), IsEmpty());
  });
}

TEST_P(SharedStoreTest, AClaimComesBackAsItWasMadeUntilItIsReleased) {
  Check([&] {
    const Claim claim{{7, "a-b"}, "[::1]:9", absl::Milliseconds(1234), {{3, "x"}, {5, "y"}}};
    EXPECT_TRUE(Must(store_->Take(ReadHead(), claim)));
    store_->Release(First());
    const Head head = ReadHead();
    EXPECT_EQ(head.claim.epoch, claim.epoch);
    EXPECT_EQ(head.claim.address, claim.address);
    EXPECT_EQ(head.claim.lease, claim.lease);
    EXPECT_EQ(head.claim.lineage, claim.lineage);
    EXPECT_FALSE(head.store_process_changed);
    store_->Release(claim.epoch);
    EXPECT_EQ(ReadHead().claim.lease, absl::ZeroDuration());
  });
}

TEST_P(SharedStoreTest, ATakeFailsIfAnythingHasHappenedSinceItsLook) {
  Check([&] {
    const std::function<bool()> changes[] = {
        [&] { return Take(First()); }, [&] { return Append({}); },
        [&] { return Append({Entry(0, Puts(1, {{"a", "1"}}))}); },
        [&] { return Must(store_->Stage(First(), 0, Puts(0, {{"a", "1"}}))); },
        [&] { return Must(store_->Replace(First(), 1, {1, "first"})); }};
    for (const auto& change : changes) {
      const Head seen = ReadHead();
      EXPECT_TRUE(change());
      EXPECT_FALSE(Must(other_->Take(seen, {Second()})));
    }
    EXPECT_EQ(ReadHead().claim.epoch, First());
    EXPECT_TRUE(Take(Second()));
  });
}

TEST_P(SharedStoreTest, AnotherEpochWritesNothing) {
  Check([&] {
    Take(First());
    // The same number, as when a store has gone back.
    Take({1, "second"});
    const uint64_t beat = ReadHead().beat;
    EXPECT_FALSE(Append({Entry(0, Puts(1, {{"a", "1"}}))}));
    EXPECT_FALSE(Append({}));
    EXPECT_FALSE(Must(store_->Stage(First(), 0, Puts(0, {{"a", "1"}}))));
    EXPECT_FALSE(Must(store_->Replace(First(), 0, {1, "first"})));
    EXPECT_EQ(ReadHead().beat, beat);
    EXPECT_THAT(ScanAll(), IsEmpty());
  });
}

TEST_P(SharedStoreTest, EntriesThatAreStoredAreSkippedAndAGapIsRefused) {
  Check([&] {
    Take(First());
    const LogEntry first = Entry(0, Puts(2, {{"a", "1"}}));
    const LogEntry second = Entry(2, Puts(5, {{"a", "2"}}));
    EXPECT_FALSE(Append({second}));
    EXPECT_TRUE(Append({first}));
    EXPECT_TRUE(Append({first, second}));
    const uint64_t beat = ReadHead().beat;
    EXPECT_TRUE(Append({first}));
    EXPECT_NE(ReadHead().beat, beat);
    EXPECT_FALSE(Append({second, Entry(6, Puts(7, {{"a", "3"}}))}));
    EXPECT_EQ(ReadHead().position, (Position{5, "first"}));
    EXPECT_EQ(ScanAll(), (Records{{"a", "2"}}));
    EXPECT_EQ(Must(other_->ReadLog(0)).size(), 2);
    EXPECT_TRUE(Must(store_->Append(First(), 5, {})));
    EXPECT_FALSE(Must(store_->Append(First(), 6, {})));
  });
}

TEST_P(SharedStoreTest, TheLogHasEachWriteInOrderWithItsNote) {
  Check([&] {
    Take(First());
    Batch batch = Puts(4, {{"b", ""}});
    batch.Erase("a", "note");
    batch.Put("a", std::string("\0\xff", 2));
    batch.Erase("b");
    Append({Entry(0, Puts(2, {{"a", "1"}})), Entry(2, batch)});
    const std::vector<LogEntry> entries = Must(other_->ReadLog(3));
    ASSERT_EQ(entries.size(), 1);
    EXPECT_EQ(entries[0].from, (Position{2, "first"}));
    EXPECT_EQ(entries[0].to, (Position{4, "first"}));
    const Batch& read = *entries[0].batch;
    EXPECT_EQ(read.revision, 4);
    ASSERT_EQ(read.size(), batch.size());
    for (size_t i = 0; i < batch.size(); ++i) {
      EXPECT_TRUE(read[i].key == batch[i].key && read[i].value == batch[i].value &&
                  read[i].note == batch[i].note);
    }
    EXPECT_THAT(Must(other_->ReadLog(4)), IsEmpty());
  });
}

TEST_P(SharedStoreTest, AScanHasEveryRecordWhateverItsSize) {
  Check([&] {
    Take(First());
    Random random(1);
    MemoryContents expected;
    std::vector<LogEntry> entries;
    const std::string long_key = random.Bytes(9000);
    for (Revision revision = 1; revision <= 12; ++revision) {
      Batch batch = Puts(revision, {{long_key + random.Bytes(1), random.Bytes(kMiB)}});
      for (int i = 0; i < 1800; ++i) {
        const std::string key = i < 50 ? long_key.substr(0, 490 + random.Below(70))
                                       : absl::StrCat(random.Below(90'000));
        random.Below(8) == 0 ? batch.Erase(key) : batch.Put(key, random.Bytes(3));
      }
      expected.Apply(batch);
      entries.push_back(Entry(revision - 1, std::move(batch)));
    }
    EXPECT_TRUE(Append(entries));
    EXPECT_TRUE(ScanAll() == expected.records);
  });
}

TEST_P(SharedStoreTest, StagedPagesReplaceTheRecordsAtOnceAndOnlyIfAllAreThere) {
  Check([&] {
    Take(First());
    Append({Entry(0, Puts(1, {{"old", "1"}}))});
    EXPECT_TRUE(Must(store_->Stage(First(), 0, Puts(0, {{"abandoned", "1"}}))));
    Take(Second());
    EXPECT_FALSE(Must(store_->Stage(Second(), 1, Puts(0, {{"early", "1"}}))));
    EXPECT_TRUE(Must(store_->Stage(Second(), 0, Puts(0, {{"a", "1"}}))));
    EXPECT_FALSE(Must(store_->Stage(Second(), 0, Puts(0, {{"late", "1"}}))));
    EXPECT_TRUE(Must(store_->Append(Second(), 0, {})));
    EXPECT_TRUE(Must(store_->Stage(Second(), 1, Puts(0, {{"b", "2"}}))));
    EXPECT_FALSE(Must(store_->Replace(Second(), 3, {9, "second"})));
    EXPECT_EQ(ScanAll(), (Records{{"old", "1"}}));

    EXPECT_TRUE(Must(store_->Replace(Second(), 2, {9, "second"})));
    EXPECT_TRUE(Must(store_->Append(Second(), 9, {})));
    EXPECT_EQ(ScanAll(), (Records{{"a", "1"}, {"b", "2"}}));
    EXPECT_EQ(ReadHead().position, (Position{9, "second"}));
    EXPECT_THAT(Must(other_->ReadLog(0)), IsEmpty());
  });
}

TEST_P(SharedStoreTest, ARebaseLeavesTheRecordsAndTheRecentLogAsTheyWere) {
  if (GetParam() == "redis") GTEST_SKIP() << "it keeps no snapshot";
  Check([&] {
    Take(First());
    Append({Entry(0, Puts(1, {{"a", "1"}, {"b", "1"}}))});
    EXPECT_TRUE(Must(store_->Stage(First(), 0, Puts(0, {{"a", "1"}}))));
    Batch later = Puts(2, {{"c", "2"}});
    later.Erase("a");
    Append({Entry(1, later)});
    EXPECT_TRUE(Must(store_->Stage(First(), 1, Puts(0, {{"b", "1"}}))));
    EXPECT_FALSE(Must(store_->Rebase(Second(), 2, 1)));
    EXPECT_FALSE(Must(store_->Rebase(First(), 1, 1)));
    EXPECT_FALSE(Must(store_->Rebase(First(), 2, 3)));
    EXPECT_TRUE(Must(store_->Rebase(First(), 2, 1)));
    EXPECT_TRUE(Append({}));
    EXPECT_EQ(ScanAll(), (Records{{"b", "1"}, {"c", "2"}}));
    EXPECT_EQ(ReadHead().position, (Position{2, "first"}));
    EXPECT_EQ(Must(other_->ReadLog(0)).size(), 2);
    EXPECT_TRUE(Must(store_->Stage(First(), 0, Puts(0, {{"b", "1"}}))));
  });
}

TEST_P(SharedStoreTest, StandbysAreListedWithTheirLatestRevisionAndRenewNothing) {
  Check([&] {
    Take(First());
    const Head before = ReadHead();
    // A listing lasts for seconds, which a busy machine may let pass.
    std::vector<Standby> listed;
    EXPECT_TRUE(WaitUntil([&] {
      for (const Standby& standby : {Standby{"s:1", 1}, {"first:1", 1}, {"s:1", 2}})
        Must(store_->ReadHead(&standby));
      return !(listed = ReadHead().standbys).empty();
    }));
    EXPECT_THAT(listed, ElementsAre(Field(&Standby::revision, 2)));
    EXPECT_TRUE(Must(store_->Take(before, {Second()})));
  });
}

}  // namespace
}  // namespace gcs::storage
