#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "base/files.h"
#include "tests/storage/opened.h"

namespace {

std::atomic<int> syncs = 0;
std::atomic<bool> syncs_fail = false;

}  // namespace

// Takes the place of the C library's for RocksDB, since SIGKILL cannot show a missing sync.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int fdatasync(int fd) {
  ++syncs;
  errno = EIO;
  return syncs_fail ? -1 : static_cast<int>(syscall(SYS_fdatasync, fd));
}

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

TEST_F(DiskTest, ACommitIsSyncedBeforeItCompletesAndAFailedSyncIsFinal) {
  Opened store = OpenUrl(url_);
  const int before = syncs;
  EXPECT_OK(store.Commit(Puts(1, {{"a", "1"}})));
  EXPECT_GT(syncs, before);

  syncs_fail = true;
  EXPECT_FAILS(store.Commit(Puts(2, {{"b", "2"}})), kInternal, "Input/output error");
  syncs_fail = false;
  EXPECT_FAILS(store.Commit(Puts(3, {{"c", "3"}})), kInternal, "Input/output error");
  EXPECT_TRUE(store.backend->health().failed);
}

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
