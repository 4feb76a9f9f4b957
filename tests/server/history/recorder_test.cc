#include "server/history/recorder.h"

#include <filesystem>
#include <map>

#include "absl/strings/escaping.h"
#include "accessors/actor_info_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/files.h"
#include "server/app/core.h"
#include "server/history/past.h"
#include "server/schema/bookkeeping.h"
#include "tests/support/cluster_test.h"
#include "tools/process/process.h"

namespace gcs::history {
namespace {

// Every durable row that a history has.
std::string RowsOf(Core& core) {
  state::Snapshot rows = state::Snapshot::OfApplied(core.tables().durable);
  rows.Drop(control::kReceipts);
  std::string text;
  for (storage::Batch page; (page = rows.NextPage()).size() > 0;) {
    for (size_t i = 0; i < page.size(); ++i)
      absl::StrAppend(&text, absl::CEscape(page[i].key), " ", absl::CEscape(*page[i].value), "\n");
  }
  return text;
}

class RecorderTest : public ClusterTest {
 protected:
  void SetUp() override {
    settings_.to = Must(blob::Url::Parse("file://" + folder_.Path()));
    on_loaded_ = [this] { recorder_.emplace(core(), settings_); };
    on_ready_ = [this] { Must(recorder_->Lead("leader", [] {})); };
    on_crash_ = [this] { recorder_.reset(); };
    ClusterTest::SetUp();
  }

  void TearDown() override {
    CrashServer();
    on_crash_ = [] {};
  }

  Archive archive() const { return Must(Archive::Open(*settings_.to)); }

  Catalog Archived() {
    EXPECT_TRUE(WaitUntil(recorder_->FlushNow()->await));
    return Must(archive().List());
  }

  const TempDir folder_;
  Settings settings_;
  std::optional<Recorder> recorder_;
};

v1::Instant AtRevision(Revision revision) {
  v1::Instant instant;
  instant.set_revision(revision);
  return instant;
}

TEST_F(RecorderTest, AWriteThatWasNeverStoredIsNotArchived) {
  const Revision stored = Put("key", "stored");
  const std::string rows = RowsOf(core());
  storage_.Hold();
  START(PutResult, store().Kv().AsyncPut("ns", "key", "lost", done));
  loop_.Advance(absl::Seconds(3));
  const Catalog catalog = Archived();
  const auto past = Must(Past::Load(archive(), Must(Route::To({}, catalog, ""))));
  EXPECT_EQ(past->revision(), stored);
  EXPECT_EQ(RowsOf(past->core()), rows);
}

TEST_F(RecorderTest, AStopLeavesNoGapAndACrashLeavesOne) {
  Put("a");
  recorder_->Close();
  RestartServer();
  EXPECT_THAT(Archived().gaps(), IsEmpty());
  const Revision lost = Put("b");
  Put("c");
  RestartServer();
  const Catalog catalog = Archived();
  ASSERT_EQ(catalog.gaps().size(), 1);
  EXPECT_EQ(catalog.gaps()[0].cause, Break::kCrash);
  EXPECT_NE(Must(Route::To(AtRevision(lost), catalog, "")).gap, nullptr);
  EXPECT_FAILS(Route::To(AtRevision(lost + 100), catalog, ""), kOutOfRange, "after the end");
}

TEST_F(RecorderTest, AFullBufferFailsNoCallAndIsAGap) {
  // Nothing can be written under a file.
  const std::string obstacle = folder_.Path("obstacle");
  Must(WriteFileSynced(obstacle, ""));
  settings_.to = Must(blob::Url::Parse("file://" + obstacle));
  settings_.buffer_bytes = 10'000;
  RestartServer();
  Put("waits", std::string(20'000, 'w'));
  loop_.Advance(absl::Seconds(1));
  const Revision last = Put("left out");
  v1::HistoryStatus status;
  recorder_->Describe(status);
  EXPECT_EQ(status.gaps(), 1);
  EXPECT_FALSE(recorder_->FlushNow()->await());
  std::filesystem::remove(obstacle);
  ASSERT_TRUE(WaitUntil([&] {
    loop_.Advance(absl::Seconds(1));
    return recorder_->FlushNow()->await();
  }));
  const Catalog catalog = Archived();
  ASSERT_EQ(catalog.gaps().size(), 1);
  EXPECT_EQ(catalog.gaps()[0].cause, Break::kOverflow);
  const auto past = Must(Past::Load(archive(), Must(Route::To(AtRevision(last), catalog, ""))));
  EXPECT_TRUE(RowsOf(past->core()) == RowsOf(core()));
}

class RandomHistoryTest : public RecorderTest, public testing::WithParamInterface<int> {
 protected:
  std::string Any(const char* kind) { return absl::StrCat(kind, random_.Below(6)); }

  // Many of these are refused, as when the node is dead.
  void Work() {
    v1::Node node;
    node.set_id(absl::StrCat("node", steps_ / 40, random_.Below(3)));
    node.set_timeout_ms(5000);
    v1::Job job;
    job.set_id(Any("job"));
    v1::Task task;
    task.set_id(Any("task"));
    v1::Actor actor;
    actor.set_id(absl::StrCat("actor", steps_ / 10));
    actor.mutable_owner()->set_node_id(node.id());
    const std::function<void()> calls[] = {
        [&] { store().Kv().AsyncPut("ns", Any("key"), Any("value"), nullptr); },
        [&] { store().Kv().AsyncPut("ns", Any("brief"), "", {.ttl = absl::Seconds(2)}, nullptr); },
        [&] { store().Kv().AsyncDelete("ns", Any("key"), nullptr); },
        [&] { store().Kv().AsyncDeletePrefix("ns", "key", nullptr); },
        [&] { store().Nodes().AsyncRegister(node, nullptr); },
        [&] { store().Nodes().AsyncUnregister(node.id(), nullptr); },
        [&] { store().Jobs().AsyncAdd(job, nullptr); },
        [&] { store().Jobs().AsyncMarkFinished(job.id(), nullptr); },
        [&] { store().Tasks().AsyncAdd(task, nullptr); },
        [&] { store().Actors().AsyncRegister(actor, nullptr); },
        [&] { store().Actors().AsyncKill(actor.id(), nullptr); }};
    calls[random_.Below(std::size(calls))]();
  }

  void Disturb() {
    const uint64_t dice = random_.Below(100);
    if (dice < 10) {
      storage_.Hold();
    } else if (dice < 40) {
      storage_.Release();
    } else if (dice < 67) {
      loop_.Freeze(absl::Milliseconds(random_.Below(1500)));
    } else if (dice < 70) {
      if (dice == 67) storage_.StoreSilently();
      if (dice == 68) recorder_->Close();
      CrashServer();
      // What was only applied has never been.
      live_.erase(live_.upper_bound(storage_.contents.revision), live_.end());
      Must(StartServer());
    }
  }

  void RunAndNote() {
    do {
      live_[core().tables().durable.applied()] = RowsOf(core());
    } while (loop_.Step());
  }

  Random random_{static_cast<uint64_t>(GetParam())};
  int steps_ = 0;
  std::map<Revision, std::string> live_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, RandomHistoryTest, testing::Range(1, 13));

TEST_P(RandomHistoryTest, EachRevisionIsAsItWasLiveOrElseInAGap) {
  for (; steps_ < 300; ++steps_) {
    Work();
    RunAndNote();
    Disturb();
    RunAndNote();
  }
  storage_.Release();
  RunAndNote();
  const Catalog catalog = Archived();
  size_t exact = 0;
  for (const auto& [revision, rows] : live_) {
    if (revision < catalog.files().front().first_revision) continue;
    const Route route = Must(Route::To(AtRevision(revision), catalog, ""));
    const auto past = Must(Past::Load(archive(), route));
    if (route.gap != nullptr && route.gap->lacks_changes()) continue;
    ASSERT_EQ(past->revision(), revision);
    ASSERT_EQ(RowsOf(past->core()), rows) << "at revision " << revision;
    ++exact;
  }
  EXPECT_GT(exact, 50);
}

}  // namespace
}  // namespace gcs::history
