#include "storage/local/disk_backend.h"

#include <fcntl.h>
#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>

#include "absl/strings/strip.h"
#include "base/files.h"
#include "rocksdb/memtablerep.h"
#include "storage/format.h"
#include "storage/local/commit_thread.h"
#include "storage/local/zeroed_tail.h"

namespace gcs::storage {
namespace {

namespace fs = std::filesystem;

constexpr char kFormatFile[] = "FORMAT";
constexpr absl::string_view kFormatHeading = "gcs store, format ";
// Marks a store whose creation has begun. Renaming it to kFormatFile completes that.
constexpr char kNewFormatFile[] = "FORMAT.new";
constexpr char kHolderFile[] = "HOLDER";
// Holds a revision that was synced. To RocksDB, some damage in its log looks like the log's end.
constexpr char kSyncedFile[] = "SYNCED";
// An operator creates it, to go on with what precedes the damage in a log.
constexpr char kDropFile[] = "DROP_DAMAGED";
constexpr char kDatabaseFolder[] = "db";

// The caller's records are stored under this byte, which leaves room for our own.
constexpr char kRecordPrefix[] = "r";
constexpr char kRevisionKey[] = "head";

rocksdb::Slice ToSlice(absl::string_view bytes) { return {bytes.data(), bytes.size()}; }
absl::string_view ToView(const rocksdb::Slice& slice) { return {slice.data(), slice.size()}; }

absl::Status Convert(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return status.IsCorruption() ? DataLoss(status.ToString())
                               : absl::InternalError(status.ToString());
}

absl::StatusOr<FileDescriptor> LockDirectory(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) return FailedPrecondition("cannot create the directory: ", error.message());
  FileDescriptor lock(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.get() < 0) return FileError("open", directory.native());
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) return Exhausted("the store is in use by another server");
  return FileError("lock", directory.native());
}

// Returns whether the directory holds a store. False means that one may be created there.
absl::StatusOr<bool> HoldsStore(const fs::path& directory) {
  const absl::StatusOr<std::string> format = ReadFile(directory / kFormatFile);
  if (format.ok()) {
    absl::string_view version = *format;
    if (!absl::ConsumePrefix(&version, kFormatHeading)) {
      return FailedPrecondition("not a GCS store: its FORMAT file reads ", Quoted(*format));
    }
    GCS_RETURN_IF_ERROR(CheckFormatVersion(version));
    return true;
  }
  if (!absl::IsNotFound(format.status())) return format.status();
  std::error_code error;
  if (fs::exists(directory / kNewFormatFile, error)) return false;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    const std::string name = entry.path().filename();
    if (name != "lost+found") {
      return FailedPrecondition("not a GCS store: the directory holds ", Quoted(name),
                                " and no FORMAT file");
    }
  }
  if (error) return FailedPrecondition("cannot list the directory: ", error.message());
  return false;
}

absl::Status SyncDirectory(const fs::path& directory) {
  const FileDescriptor folder(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const bool synced = folder.get() >= 0 && fsync(folder.get()) == 0;
  return synced ? absl::OkStatus() : FileError("sync", directory.native());
}

// RocksDB's own logger ends the process when the disk is full. Its errors reach us as results.
struct NoLog final : rocksdb::Logger {
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

absl::Status CheckLogIsWhole(const fs::path& directory, Revision loaded) {
  const std::string path = directory / kSyncedFile;
  Revision synced = 0;
  if (!absl::SimpleAtoi(ReadFile(path).value_or(""), &synced) || synced <= loaded)
    return absl::OkStatus();
  return DataLoss("the store's log is damaged: it ends at revision ", loaded, ", and revision ",
                  synced, " had been stored; delete ", path, " to go on without the rest");
}

// Nothing if the database cannot be opened so.
std::optional<Revision> RevisionWithoutWriting(const fs::path& directory,
                                               const rocksdb::Options& options) {
  rocksdb::DB* opened = nullptr;
  if (!rocksdb::DB::OpenForReadOnly(options, directory / kDatabaseFolder, &opened).ok())
    return std::nullopt;
  const std::unique_ptr<rocksdb::DB> database(opened);
  std::string head;
  const rocksdb::Status found = database->Get({}, kRevisionKey, &head);
  Revision loaded = 0;
  const bool is_known = found.IsNotFound() || (found.ok() && absl::SimpleAtoi(head, &loaded));
  return is_known ? std::optional(loaded) : std::nullopt;
}

absl::StatusOr<std::unique_ptr<rocksdb::DB>> Open(const fs::path& directory,
                                                  const rocksdb::Options& options) {
  rocksdb::DB* database = nullptr;
  GCS_RETURN_IF_ERROR(Convert(rocksdb::DB::Open(options, directory / kDatabaseFolder, &database)));
  return std::unique_ptr<rocksdb::DB>(database);
}

// For a database that RocksDB has refused as damaged. A refusal here leaves it as it was.
absl::StatusOr<std::unique_ptr<rocksdb::DB>> OpenDamaged(const fs::path& directory,
                                                         rocksdb::Options options,
                                                         const absl::Status& damage) {
  std::error_code error;
  // Without those zeros it is a write that was cut short, which RocksDB drops.
  if (const std::optional<ZeroedTail> tail = ZeroedTail::Find(directory / kDatabaseFolder)) {
    fs::resize_file(tail->log, tail->start, error);
    const std::optional<Revision> loaded = RevisionWithoutWriting(directory, options);
    if (loaded && CheckLogIsWhole(directory, *loaded).ok()) return Open(directory, options);
    fs::resize_file(tail->log, tail->end, error);
  }
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  const std::optional<Revision> loaded = RevisionWithoutWriting(directory, options);
  if (!loaded) return damage;
  const fs::path consent = directory / kDropFile;
  if (!fs::exists(consent, error)) {
    const bool loses_some = !CheckLogIsWhole(directory, *loaded).ok();
    return DataLoss("the store's log is damaged after revision ", *loaded, " (", damage.message(),
                    "); to go on from there, ",
                    loses_some ? "which loses acknowledged writes"
                               : "as is safe if a loss of power has torn the last write",
                    ", create the file ", consent.native());
  }
  options.avoid_flush_during_recovery = false;
  fs::remove(directory / kSyncedFile, error);
  return Open(directory, options);
}

absl::StatusOr<std::unique_ptr<rocksdb::DB>> OpenDatabase(const fs::path& directory, bool create) {
  rocksdb::Options options;
  options.info_log = std::make_shared<NoLog>();
  // Within the descriptors that the server keeps in reserve.
  options.max_open_files = 40;
  options.create_if_missing = create;
  options.compression = rocksdb::kNoCompression;
  // Nothing is read but at the start, so writes need not be kept in order until they are flushed.
  options.memtable_factory = std::make_shared<rocksdb::VectorRepFactory>();
  options.allow_concurrent_memtable_write = false;
  // A restart sorts what was not flushed, so that is kept small. More files make one compaction.
  options.write_buffer_size = 16 * kMiB;
  options.max_write_buffer_number = 4;
  options.level0_file_num_compaction_trigger = 12;

  // The default would also drop acknowledged writes that follow a damaged one.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  // So that a damaged log is still there after it has been refused.
  options.avoid_flush_during_recovery = true;
  // RocksDB 9 would still delete one whose first record is damaged. Version 7 is spared the time.
  if (ROCKSDB_MAJOR > 7 && !create) {
    if (const std::optional<Revision> loaded = RevisionWithoutWriting(directory, options))
      GCS_RETURN_IF_ERROR(CheckLogIsWhole(directory, *loaded));
  }
  auto database = Open(directory, options);
  if (absl::IsDataLoss(database.status()))
    database = OpenDamaged(directory, options, database.status());
  // The consent is for one opening.
  if (database.ok()) unlink((directory / kDropFile).c_str());
  return database;
}

absl::StatusOr<std::unique_ptr<rocksdb::DB>> CreateStore(const fs::path& directory) {
  const fs::path new_format = directory / kNewFormatFile;
  GCS_RETURN_IF_ERROR(
      WriteFileSynced(new_format, absl::StrCat(kFormatHeading, kFormatVersion, "\n")));
  GCS_RETURN_IF_ERROR(SyncDirectory(directory));
  GCS_ASSIGN_OR_RETURN(auto database, OpenDatabase(directory, /*create=*/true));
  if (rename(new_format.c_str(), (directory / kFormatFile).c_str()) != 0) {
    return FileError("rename", new_format.native());
  }
  GCS_RETURN_IF_ERROR(SyncDirectory(directory));
  GCS_RETURN_IF_ERROR(SyncDirectory(directory / ".."));
  return database;
}

class DiskBackend final : public Backend {
 public:
  DiskBackend(Executor& loop, std::string directory, FileDescriptor lock,
              std::unique_ptr<rocksdb::DB> database)
      : directory_(std::move(directory)),
        lock_(std::move(lock)),
        database_(std::move(database)),
        thread_(loop, [this](absl::Span<const Batch> batches) { return Write(batches); }) {}

  absl::StatusOr<Revision> Load(Visitor visit) override {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    Revision revision = 0;
    const std::unique_ptr<rocksdb::Iterator> records(database_->NewIterator(options));
    for (records->SeekToFirst(); records->Valid(); records->Next()) {
      absl::string_view key = ToView(records->key());
      const absl::string_view value = ToView(records->value());
      if (absl::ConsumePrefix(&key, kRecordPrefix)) {
        visit(key, value);
      } else if (key != kRevisionKey || !absl::SimpleAtoi(value, &revision)) {
        return DataLoss("the store holds the stray key ", Quoted(key));
      }
    }
    GCS_RETURN_IF_ERROR(Convert(records->status()));
    GCS_RETURN_IF_ERROR(OpenSyncedFile(revision));
    rocksdb::FlushOptions flush;
    flush.wait = false;
    GCS_RETURN_IF_ERROR(Convert(database_->Flush(flush)));
    return revision;
  }

  void Commit(Batch batch, Done done) override {
    thread_.Commit(std::move(batch), std::move(done));
  }

  Health health() const override { return thread_.health(); }
  std::string location() const override { return "disk:" + directory_; }

 private:
  absl::Status OpenSyncedFile(Revision loaded) {
    GCS_RETURN_IF_ERROR(CheckLogIsWhole(directory_, loaded));
    const std::string path = fs::path(directory_) / kSyncedFile;
    synced_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
    return synced_.get() >= 0 ? absl::OkStatus() : FileError("open", path);
  }

  // It is not synced itself: an older mark only notices less.
  void MarkSynced(Revision revision) const {
    const std::string text = absl::StrCat(absl::Dec(revision, absl::kZeroPad20));
    std::ignore = pwrite(synced_.get(), text.data(), text.size(), 0);
  }

  // All the batches share one sync.
  absl::Status Write(absl::Span<const Batch> batches) {
    rocksdb::WriteBatch combined;
    std::string stored_key;
    for (const Batch& batch : batches) {
      for (size_t i = 0; i < batch.size(); ++i) {
        const auto [key, value, note] = batch[i];
        stored_key.assign(kRecordPrefix).append(key.data(), key.size());
        GCS_RETURN_IF_ERROR(Convert(value ? combined.Put(stored_key, ToSlice(*value))
                                          : combined.Delete(stored_key)));
      }
    }
    GCS_RETURN_IF_ERROR(Convert(combined.Put(kRevisionKey, absl::StrCat(batches.back().revision))));
    rocksdb::WriteOptions options;
    options.sync = true;
    GCS_RETURN_IF_ERROR(Convert(database_->Write(options, &combined)));
    MarkSynced(batches.back().revision);
    return absl::OkStatus();
  }

  const std::string directory_;
  const FileDescriptor lock_;
  const std::unique_ptr<rocksdb::DB> database_;
  FileDescriptor synced_;
  CommitThread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> OpenDisk(Executor& loop, const std::string& directory,
                                                  const std::string& address) {
  GCS_ASSIGN_OR_RETURN(FileDescriptor lock, LockDirectory(directory));
  GCS_ASSIGN_OR_RETURN(const bool exists, HoldsStore(directory));
  GCS_ASSIGN_OR_RETURN(auto database,
                       exists ? OpenDatabase(directory, /*create=*/false) : CreateStore(directory));
  GCS_RETURN_IF_ERROR(WriteFileSynced(fs::path(directory) / kHolderFile, address));
  return std::make_unique<DiskBackend>(loop, directory, std::move(lock), std::move(database));
}

std::string HolderOfDisk(const std::string& directory) {
  return ReadFile(fs::path(directory) / kHolderFile).value_or("");
}

}  // namespace gcs::storage
