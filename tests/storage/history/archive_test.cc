#include "storage/history/archive.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/random.h"
#include "tests/support/matchers.h"
#include "tools/process/process.h"

namespace gcs::history {
namespace {

// Frame N is written at N seconds, and takes the store from revision N to N + 1.
File Segment(uint64_t number, uint64_t term = 1, Break start = Break::kNone) {
  const auto ms = static_cast<int64_t>(1000 * number);
  return {false, number, number, term, 7, ms, ms, number, number + 1, start};
}

File Snapshot(uint64_t number, uint64_t term = 1, Break start = Break::kNone) {
  File file = Segment(number, term, start);
  file.is_snapshot = true;
  file.last_revision = number;
  return file;
}

// Such as "S0 0 1-16".
std::string Outline(absl::Span<const File> files) {
  std::string text;
  for (const File& file : files) {
    absl::StrAppend(&text, text.empty() ? "" : " ", file.is_snapshot ? "S" : "", file.number);
    if (file.last_number != file.number) absl::StrAppend(&text, "-", file.last_number);
  }
  return text;
}

TEST(CatalogTest, AnInstantIsReachedFromTheLastSnapshotBeforeIt) {
  const Catalog catalog({Segment(3), Snapshot(1), Segment(0), Segment(2), Snapshot(3), Segment(1)});
  EXPECT_EQ(Outline(catalog.leftovers()), "0");
  EXPECT_THAT(catalog.gaps(), IsEmpty());
  EXPECT_EQ(Outline(catalog.PathTo({.time_ms = 999})), "");
  EXPECT_EQ(Outline(catalog.PathTo({.time_ms = 2999})), "S1 1 2");
  EXPECT_EQ(Outline(catalog.PathTo({.revision = 2})), "S1 1 2");
  EXPECT_EQ(Outline(catalog.PathTo({})), "S3 3");
}

TEST(CatalogTest, ADeletedFileIsAGapUpToTheNextSnapshot) {
  const Catalog catalog({Snapshot(0), Segment(0), Segment(2), Snapshot(3), Segment(3)});
  ASSERT_EQ(catalog.gaps().size(), 1);
  const Gap& gap = catalog.gaps()[0];
  EXPECT_EQ(std::pair(gap.start_ms, gap.end_ms), std::pair(0L, 3000L));
  EXPECT_THAT(gap.reason(), HasSubstr("missing"));
  EXPECT_EQ(Outline(catalog.PathTo({.time_ms = 2500})), "S0 0");
}

TEST(CatalogTest, TheLateFilesOfAReplacedLeaderDoNotCount) {
  const Catalog catalog({Snapshot(0), Segment(0), Segment(1), Segment(2),
                         Snapshot(1, 2, Break::kCrash), Segment(1, 2, Break::kCrash)});
  EXPECT_EQ(Outline(catalog.files()), "S0 0 S1 1");
  EXPECT_EQ(catalog.last()->term, 2);
  EXPECT_EQ(Outline(catalog.leftovers()), "1 2");
  ASSERT_EQ(catalog.gaps().size(), 1);
  EXPECT_TRUE(catalog.gaps()[0].lacks_changes());
}

class ArchiveTest : public testing::Test {
 protected:
  void Write(const File& file) const {
    EntryWriter entries;
    const std::string key = absl::StrCat(file.number);
    entries.Add({Entry::kAdded, 1, file.last_ms, file.last_revision, key, "value", "writer"});
    if (file.is_snapshot) {
      Must(archive_.WriteSnapshot(file, [&] { return entries.Take(); }, 0));
      return;
    }
    std::string frames;
    Frame{file.number, file.first_ms, file.last_ms, entries.Take()}.CompressTo(frames);
    Must(archive_.WriteSegment(file, frames));
  }

  absl::StatusOr<std::vector<std::string>> Read(const File& file) const {
    std::vector<std::string> read;
    absl::Status status = archive_.Read(file, [&](const Frame& frame) {
      return frame.ForEach([&](const Entry& entry) {
        read.push_back(absl::StrCat(entry.key, "=", entry.value, " by ", entry.writer, " at ",
                                    entry.time_ms, "/", entry.revision));
        return true;
      });
    });
    if (!status.ok()) return status;
    return read;
  }

  std::string Tidied(const Limits& limits, int64_t now_s) const {
    Must(archive_.Tidy(Must(archive_.List()), limits, absl::FromUnixSeconds(now_s)));
    return Outline(Must(archive_.List()).files());
  }

  const TempDir folder_;
  const Archive archive_ = Must(Archive::Open(Must(blob::Url::Parse("file://" + folder_.Path()))));
};

TEST_F(ArchiveTest, NoChangedOrMissingByteGivesAWrongEntry) {
  for (const File& file : {Snapshot(4), Segment(4)}) {
    Write(file);
    const std::string path = folder_.Path(file.Name());
    const std::string whole = Must(ReadFile(path));
    const std::vector<std::string> right = Must(Read(file));
    EXPECT_THAT(right, ElementsAre(HasSubstr("4=value by writer at 4000/")));
    for (size_t i = 0; i < whole.size(); ++i) {
      Must(WriteFileSynced(path, whole.substr(0, i)));
      EXPECT_FAILS(Read(file), kDataLoss, file.Name()) << i;
      std::string changed = whole;
      changed[i] ^= 1;
      Must(WriteFileSynced(path, changed));
      // A few such changes decompress to the same bytes.
      const auto read = Read(file);
      EXPECT_TRUE(read.ok() ? *read == right : absl::IsDataLoss(read.status())) << i;
    }
  }
}

TEST_F(ArchiveTest, SmallSegmentsAreMergedAndReadTheSame) {
  Write(Snapshot(0));
  std::vector<std::string> before;
  for (uint64_t i = 0; i < 20; ++i) {
    Write(Segment(i));
    before.push_back(Must(Read(Segment(i)))[0]);
  }
  Must(WriteFileSynced(folder_.Path("history-notes.txt"), "not ours"));
  EXPECT_EQ(Tidied({}, 20), "S0 0-19");
  EXPECT_EQ(Must(archive_.List()).leftovers().size(), 20);
  EXPECT_EQ(Tidied({}, 20), "S0 0-19");
  EXPECT_THAT(Must(archive_.List()).leftovers(), IsEmpty());
  EXPECT_EQ(Must(Read(Must(archive_.List()).files()[1])), before);
  EXPECT_TRUE(std::filesystem::exists(folder_.Path("history-notes.txt")));
}

TEST_F(ArchiveTest, TheLimitsDropWholeStretchesButNeverTheLast) {
  for (uint64_t i = 0; i < 8; ++i) {
    if (i % 2 == 0) Write(Snapshot(i));
    Write(Segment(i));
  }
  EXPECT_EQ(Tidied({.age = absl::Seconds(5)}, 8), "S2 2 3 S4 4 5 S6 6 7");
  uint64_t bytes = 0;
  const Catalog catalog = Must(archive_.List());
  for (const File& file : catalog.files()) bytes += file.size;
  EXPECT_EQ(Tidied({.bytes = bytes}, 8), "S2 2 3 S4 4 5 S6 6 7");
  EXPECT_EQ(Tidied({.bytes = bytes - 1}, 8), "S4 4 5 S6 6 7");
  EXPECT_EQ(Tidied({absl::Seconds(1), 1}, 1000), "S6 6 7");
}

TEST_F(ArchiveTest, ACrashLoopDoesNotPushOutWhatLedToIt) {
  Random random(1);
  for (uint64_t i = 0; i < 6; ++i) {
    EntryWriter rows;
    rows.Add({.type = Entry::kAdded, .value = random.Bytes(10'000)});
    const Break start = i == 4 ? Break::kCrash : Break::kTakeover;
    Must(archive_.WriteSnapshot(Snapshot(i, i + 1, start), [&] { return rows.Take(); }, 0));
    Write(Segment(i, i + 1, start));
  }
  EXPECT_EQ(Tidied({.bytes = 35'000}, 6), "S0 0 1 2 3 S4 4 5");
  EXPECT_EQ(Outline(Must(archive_.List()).PathTo({.revision = 4})), "S4 4");
  EXPECT_EQ(Outline(Must(archive_.List()).PathTo({.time_ms = 3000})), "S0 0 1 2 3");
}

TEST_F(ArchiveTest, AFileOfANewerFormatIsNotPassedOver) {
  Must(WriteFileSynced(folder_.Path("history-000000000001-1-1-7-1-1-1-2-future.zst"), ""));
  EXPECT_FAILS(archive_.List(), kFailedPrecondition, "use a newer gcsd");
}

}  // namespace
}  // namespace gcs::history
