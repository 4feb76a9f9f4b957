#include <filesystem>

#include "base/files.h"
#include "tests/storage/opened.h"

namespace gcs::storage {
namespace {

namespace fs = std::filesystem;

class DiskTest : public StorageTest {
 protected:
  Records Files() const {
    Records files;
    for (const auto& entry : fs::recursive_directory_iterator(directory_.Path())) {
      files[entry.path()] = entry.is_directory() ? "" : Must(ReadFile(entry.path()));
    }
    return files;
  }

  void ExpectRefusedUntouched(absl::string_view cause) {
    const Records before = Files();
    EXPECT_FAILS(TryOpen(url_), kFailedPrecondition, cause);
    EXPECT_TRUE(Files() == before);
  }

  const TempDir directory_;
  const std::string url_ = "disk:" + directory_.Path();
};

TEST_F(DiskTest, OneBackendAtATime) {
  Opened first = OpenUrl(url_);
  EXPECT_FAILS(TryOpen(url_), kFailedPrecondition, "in use by another server");
  EXPECT_OK(first.Commit(Puts(1, {{"a", "1"}})));
}

TEST_F(DiskTest, ANewerFormatIsRefusedUntouched) {
  EXPECT_OK(OpenUrl(url_).Commit(Puts(1, {{"a", "1"}})));
  EXPECT_EQ(Must(ReadFile(directory_.Path("FORMAT"))), "gcs store, format 1\n");
  Must(WriteFileSynced(directory_.Path("FORMAT"), "gcs store, format 2\n"));
  ExpectRefusedUntouched("format version 2");
}

TEST_F(DiskTest, SomebodyElsesFilesAreRefusedUntouched) {
  Must(WriteFileSynced(directory_.Path("thesis.tex"), "..."));
  ExpectRefusedUntouched("thesis.tex");
  Must(WriteFileSynced(directory_.Path("FORMAT"), "A4"));
  ExpectRefusedUntouched("not a GCS store");
}

TEST_F(DiskTest, ALostDatabaseIsNotTakenForAnEmptyOne) {
  EXPECT_OK(OpenUrl(url_).Commit(Puts(1, {{"a", "1"}})));
  fs::remove_all(directory_.Path("db"));
  EXPECT_FAILS(TryOpen(url_), kInternal, "does not exist");
}

TEST_F(DiskTest, AnInterruptedCreationIsTakenUpAgain) {
  fs::create_directory(directory_.Path("lost+found"));
  fs::create_directory(directory_.Path("db"));
  Must(WriteFileSynced(directory_.Path("FORMAT.new"), "gcs st"));
  EXPECT_OK(OpenUrl(url_).Commit(Puts(1, {{"a", "1"}})));
  EXPECT_EQ(OpenUrl(url_).revision, 1);
}

TEST_F(DiskTest, AFileInPlaceOfTheDirectoryIsNamed) {
  Must(WriteFileSynced(directory_.Path("file"), ""));
  EXPECT_FAILS(TryOpen(url_ + "/file"), kFailedPrecondition, "/file: cannot create the directory");
}

}  // namespace
}  // namespace gcs::storage
