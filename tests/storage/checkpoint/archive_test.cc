#include "storage/checkpoint/archive.h"

#include "absl/strings/str_replace.h"
#include "base/random.h"
#include "base/status.h"
#include "tests/storage/blob/tree.h"

namespace gcs::checkpoint {
namespace {

using Records = std::map<std::string, std::string>;

class ArchiveTest : public testing::Test {
 protected:
  Archive Open(const std::string& name = "") const {
    return Must(Archive::Open(Must(blob::Url::Parse("file://" + root_.Path("c/" + name)))));
  }

  absl::StatusOr<Manifest> Write(Records left, const absl::Status& confirmation = {}) {
    const auto pages = [&] {
      storage::Batch page;
      for (; !left.empty() && page.size() < 100; left.erase(left.begin())) {
        page.Put(left.begin()->first, left.begin()->second);
      }
      return page;
    };
    // Each is older than the last, by its clock and by its revision.
    const Manifest draft{
        .cluster_id = "id", .revision = --count_, .time = absl::FromUnixSeconds(count_)};
    return archive_.Write(draft, pages, 0, [&] { return confirmation; });
  }
  std::string WriteSmall() { return Must(Write({{"key", "value"}})).name; }

  Records Read(const Manifest& manifest) const {
    Records records;
    Must(archive_.Read(manifest, [&](const storage::Batch& page) {
      EXPECT_LE(page.size(), storage::kMaxBatchWrites);
      for (size_t i = 0; i < page.size(); ++i) records.emplace(page[i].key, *page[i].value);
      return absl::OkStatus();
    }));
    return records;
  }

  std::string Path(const std::string& name, const char* file) const {
    return root_.Path(absl::StrCat("c/", name, "/", file));
  }

  const TempDir root_;
  const Archive archive_ = Open();
  uint32_t count_ = 1000;
};

TEST_F(ArchiveTest, RecordsOfAnySizeAndNumberComeBack) {
  Random random(1);
  Records many = {{"", ""}, {"large", random.Bytes(5 * kMiB)}, {"same", std::string(kMiB, 'x')}};
  for (int i = 0; i < 5000; ++i) many[random.Bytes(8)] = random.Bytes(random.Below(300));
  for (const Records& records : {Records(), many}) {
    const Manifest written = Must(Write(records));
    const Manifest found = *Must(archive_.VerifyNewest());
    EXPECT_EQ(found.Encode(), written.Encode());
    EXPECT_TRUE(Read(found) == records);
  }
}

TEST_F(ArchiveTest, ALocationWithoutAManifestHasNoCheckpoint) {
  EXPECT_FALSE(Must(archive_.VerifyNewest()));
  EXPECT_FAILS(Write({{"a", "1"}}, Unavailable("deposed")), kUnavailable, "deposed");
  EXPECT_FALSE(Must(archive_.VerifyNewest()));
}

TEST_F(ArchiveTest, PruningKeepsTheLastWrittenAndWhatIsNotOurs) {
  blob::WriteTree(root_.Path("c"), {{"notes", "1"}, {"checkpoint-old/manifest.json", "2"}});
  WriteSmall();
  const std::string second = WriteSmall();
  Write({}, Unavailable("failed")).IgnoreError();
  const std::string third = WriteSmall();
  Write({}, Unavailable("may still be under way")).IgnoreError();
  Must(archive_.Prune(2));
  EXPECT_THAT(Must(archive_.List()), ElementsAre(third, second));
  EXPECT_EQ(blob::ReadTree(root_.Path("c")).size(), 2 + 2 * 2 + 1);
}

TEST_F(ArchiveTest, EveryCutAndEveryChangedByteIsRefusedAndTheLastGoodOneNamed) {
  const std::string good = WriteSmall();
  const std::string newest = WriteSmall();
  for (const char* file : {"records.zst", "manifest.json"}) {
    const std::string whole = Must(ReadFile(Path(newest, file)));
    // The manifest's last byte is a newline.
    for (size_t i = 0; i + 1 < whole.size(); ++i) {
      std::string changed = whole;
      changed[i] ^= 1;
      for (const std::string& content : {whole.substr(0, i), changed}) {
        Must(WriteFileSynced(Path(newest, file), content));
        EXPECT_FAILS(archive_.VerifyNewest(), kDataLoss, "last good one is " + archive_.UrlOf(good))
            << file << " at " << i;
      }
    }
    Must(WriteFileSynced(Path(newest, file), whole + "more"));
    EXPECT_FAILS(archive_.VerifyNewest(), kDataLoss);
    Must(WriteFileSynced(Path(newest, file), whole));
  }
  EXPECT_EQ(Must(archive_.VerifyNewest())->name, newest);
}

TEST_F(ArchiveTest, ANewerFormatAndMissingDataAreNamed) {
  const std::string name = WriteSmall();
  std::filesystem::remove(Path(name, "records.zst"));
  EXPECT_FAILS(archive_.VerifyNewest(), kNotFound, "no records.zst; there is no good one");
  Must(WriteFileSynced(Path(name, "manifest.json"), R"({"format": 99, "all": "else is new"})"));
  EXPECT_FAILS(archive_.VerifyNewest(), kFailedPrecondition, "format version 99");
}

TEST_F(ArchiveTest, AManifestMayBeSavedAnotherWay) {
  const std::string path = Path(WriteSmall(), "manifest.json");
  Must(WriteFileSynced(
      path, "\xEF\xBB\xBF" + absl::StrReplaceAll(Must(ReadFile(path)), {{"\n", "\r\n"}})));
  EXPECT_OK(archive_.VerifyNewest());
}

TEST_F(ArchiveTest, AUrlMayNameOneCheckpointWhichMustThenExist) {
  const std::string older = WriteSmall();
  const std::string newer = WriteSmall();
  EXPECT_EQ(Must(Open(older + "/").VerifyNewest())->name, older);
  EXPECT_FAILS(Open("checkpoint-00000009-20260101T000000Z").VerifyNewest(), kNotFound, newer);
}

TEST_F(ArchiveTest, ACopyUnderAnotherNameIsFoundAndANearMissIsNotTakenForAnEmptyPlace) {
  const std::string name = WriteSmall();
  std::filesystem::copy(root_.Path("c/" + name), root_.Path("c/copy"));
  EXPECT_EQ(Must(Open("copy").VerifyNewest())->records, 1);
  for (const std::string& miss : {name + "/manifest.json", name.substr(0, name.rfind('-'))}) {
    EXPECT_FAILS(Open(miss).VerifyNewest(), kNotFound, "is no checkpoint");
  }
}

}  // namespace
}  // namespace gcs::checkpoint
