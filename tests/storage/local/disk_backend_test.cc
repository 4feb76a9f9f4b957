#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>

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

  // Three commits, which are in the log and nowhere else. Returns the log's path.
  std::string WriteLog() {
    Opened store = OpenUrl(url_);
    for (const Revision i : {1, 2, 3}) Must(store.Commit(Puts(i, {{absl::StrCat(i), "value"}})));
    return FileEndingIn(".log");
  }

  std::string FileEndingIn(absl::string_view extension) const {
    for (const auto& [path, content] : Files()) {
      if (absl::EndsWith(path, extension)) return path;
    }
    throw std::runtime_error("there is no such file");
  }

  // Back to these files, and no others.
  void Restore(const Records& files) const {
    fs::remove_all(directory_.Path("db"));
    fs::create_directory(directory_.Path("db"));
    for (const auto& [path, content] : files) {
      if (!fs::is_directory(path)) std::ofstream(path, std::ios::binary) << content;
    }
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

TEST_F(DiskTest, AFullDiskAcknowledgesNothingAndLosesNothing) {
  {
    Opened store = OpenUrl(url_);
    EXPECT_OK(store.Commit(Puts(1, {{"a", "1"}})));
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{512 * kKiB, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const absl::Status status = store.Commit(Puts(2, {{"b", std::string(kMiB, 'x')}}));
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_FAILS(status, kInternal, "File too large");
    // With no room even for a line there, RocksDB would end the process.
    EXPECT_FALSE(Files().contains(directory_.Path("db/LOG")));
  }
  EXPECT_EQ(OpenUrl(url_).records.at("a"), "1");
}

TEST_F(DiskTest, ATornLastWriteIsDropped) {
  const std::string log = WriteLog();
  Records files = Files();
  files[directory_.Path("SYNCED")] = "2";
  const size_t size = files[log].size();
  for (size_t cut = 1; cut <= size / 3; cut += 5) {
    files[log].resize(size - cut);
    Restore(files);
    EXPECT_EQ(Must(TryLoad(url_)), (Records{{"1", "value"}, {"2", "value"}})) << cut;
  }
}

TEST_F(DiskTest, ALastWriteWhosePagesAreZerosIsDroppedOrAStepIsNamedThatDropsIt) {
  constexpr size_t kPage = 4096;
  {
    Opened store = OpenUrl(url_);
    Must(store.Commit(Puts(1, {{"a", "1"}})));
    Must(store.Commit(Puts(2, {{"b", std::string(20 * kPage, 'x')}})));
  }
  const std::string log = FileEndingIn(".log");
  const Records sound = Files();
  const auto zero = [&](size_t from, size_t count, const char* synced) {
    Records files = sound;
    count = std::min(count, files[log].size() - from);
    files[log].replace(from, count, count, '\0');
    files[directory_.Path("SYNCED")] = synced;
    Restore(files);
    return files[log];
  };
  for (const size_t page : {1, 7, 8, 9, 20}) {
    zero(page * kPage, SIZE_MAX, "1");
    EXPECT_EQ(Must(TryLoad(url_)), (Records{{"a", "1"}})) << page;
  }
  const std::string damaged = zero(kPage, SIZE_MAX, "2");
  EXPECT_FAILS(TryLoad(url_), kDataLoss, "loses acknowledged writes");
  EXPECT_TRUE(Files()[log] == damaged);

  zero(kPage, kPage, "1");
  EXPECT_FAILS(TryLoad(url_), kDataLoss, "create the file " + directory_.Path("DROP_DAMAGED"));
  Must(WriteFileSynced(directory_.Path("DROP_DAMAGED"), ""));
  EXPECT_OK(OpenUrl(url_).Commit(Puts(3, {{"c", "3"}})));
  EXPECT_EQ(Must(TryLoad(url_)), (Records{{"a", "1"}, {"c", "3"}}));
  EXPECT_FALSE(fs::exists(directory_.Path("DROP_DAMAGED")));
}

TEST_F(DiskTest, DamageToAnyAcknowledgedWriteIsRefusedAndLeftAsItIs) {
  const std::string log = WriteLog();
  const Records sound = Files();
  for (size_t at = 0; at < sound.at(log).size(); ++at) {
    Records files = sound;
    files[log][at] = static_cast<char>(~files[log][at]);
    Restore(files);
    EXPECT_FAILS(TryLoad(url_), kDataLoss) << "byte " << at;
    EXPECT_TRUE(Files()[log] == files[log]) << "byte " << at;
  }
}

TEST_F(DiskTest, ADamagedTableIsRefused) {
  const std::string log = WriteLog();
  {
    const Opened store = OpenUrl(url_);
    ASSERT_TRUE(WaitUntil([&] { return !fs::exists(log); }));
  }
  Records files = Files();
  files[FileEndingIn(".sst")][10] ^= 1;
  Restore(files);
  EXPECT_FAILS(TryLoad(url_), kDataLoss, "checksum mismatch");
}

TEST_F(DiskTest, OneBackendAtATime) {
  Opened first = OpenUrl(url_);
  EXPECT_FAILS(TryOpen(url_), kResourceExhausted, "in use by another server");
  EXPECT_EQ(HolderOf(Must(ParseStoreUrl(url_))), "server:1");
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
