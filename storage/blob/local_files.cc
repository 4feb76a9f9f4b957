#include "storage/blob/local_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/status.h"

namespace gcs::blob {
namespace {

namespace fs = std::filesystem;

constexpr char kDraftPrefix[] = ".gcs-partial-";
constexpr mode_t kFileMode = 0666;

// So that a name in it outlasts a loss of power.
bool SyncDirectory(const FileDescriptor& directory) {
  const FileDescriptor readable(openat(directory.get(), ".", O_RDONLY | O_CLOEXEC));
  return readable.get() < 0 ? errno == EACCES : fsync(readable.get()) == 0 || errno == EINVAL;
}

absl::Status Walk(const fs::path& directory, const std::string& key, absl::string_view prefix,
                  std::vector<Object>& found) {
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!absl::StartsWith(name, prefix) || name.starts_with(kDraftPrefix)) continue;
    struct stat facts{};
    if (stat(entry->path().c_str(), &facts) != 0) {
      if (errno != ENOENT) return FileError("follow", entry->path().string());
      // Unless it has been deleted just now, it is a broken link.
      if (lstat(entry->path().c_str(), &facts) == 0) found.push_back({key + name});
      continue;
    }
    if (S_ISREG(facts.st_mode)) {
      found.push_back({key + name, static_cast<uint64_t>(facts.st_size)});
    } else if (S_ISDIR(facts.st_mode)) {
      const size_t before = found.size();
      const std::string marker = absl::StrCat(key, name, "/");
      const absl::Status status = Walk(entry->path(), marker, "", found);
      if (absl::IsNotFound(status)) continue;
      GCS_RETURN_IF_ERROR(status);
      if (found.size() == before) found.push_back({marker});
    } else {
      return FailedPrecondition(entry->path().string(), " is neither a file nor a folder");
    }
  }
  return error ? absl::ErrnoToStatus(error.value(), "cannot list " + directory.string())
               : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Folder> Folder::Make(const std::string& path) {
  const bool is_absolute = path.starts_with('/');
  const char* start = is_absolute ? "/" : ".";
  FileDescriptor descriptor(open(start, O_PATH | O_CLOEXEC));
  if (descriptor.get() < 0) return FileError("open", start);
  return Folder(std::move(descriptor), is_absolute ? "/" : "").Descend(path, 0);
}

absl::StatusOr<Folder> Folder::MakeBelow(absl::string_view path) const {
  return Descend(path, O_NOFOLLOW);
}

absl::StatusOr<Folder> Folder::Descend(absl::string_view path, int flags) const {
  Folder folder(FileDescriptor(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0)), path_);
  for (const absl::string_view name : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    GCS_ASSIGN_OR_RETURN(folder, folder.Enter(std::string(name), flags));
  }
  return folder;
}

absl::StatusOr<Folder> Folder::Enter(const std::string& name, int flags) const {
  const std::string path = path_ + name;
  const auto open_it = [&] {
    return FileDescriptor(
        openat(descriptor_.get(), name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | flags));
  };
  FileDescriptor entered = open_it();
  if (entered.get() < 0 && errno == ENOENT) {
    if (mkdirat(descriptor_.get(), name.c_str(), 0777) != 0 && errno != EEXIST) {
      return FileError("create", path);
    }
    if (!SyncDirectory(descriptor_)) return FileError("sync the folder of", path);
    entered = open_it();
  }
  if (entered.get() >= 0) return Folder(std::move(entered), path + "/");
  if (errno != ENOTDIR) return FileError("open", path);
  return FailedPrecondition(path, " is in the way of a folder: it is a file or a symbolic link");
}

absl::Status Folder::Publish(const std::string& name, bool create_only,
                             absl::FunctionRef<absl::Status(Sink)> write) const {
  const int folder = descriptor_.get();
  const std::string path = path_ + name;
  struct stat old{};
  const bool replaces =
      fstatat(folder, name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISLNK(old.st_mode);
  if (replaces && !S_ISREG(old.st_mode)) {
    return FailedPrecondition(path, " is in the way: it is a folder, a device or a pipe");
  }
  const std::string draft = absl::StrCat(kDraftPrefix, absl::Hex(Random::FromEntropy().Next()));
  const absl::Cleanup remove_draft = [&] { unlinkat(folder, draft.c_str(), 0); };
  // Where the file system has files without names, not even a crash leaves one behind.
  FileDescriptor file(openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, kFileMode));
  const std::string nameless = absl::StrCat("/proc/self/fd/", file.get());
  const bool has_name = file.get() < 0 || access(nameless.c_str(), F_OK) != 0;
  if (has_name) {
    file = FileDescriptor(
        openat(folder, draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kFileMode));
  }
  if (file.get() < 0) return FileError("create", path);
  if (replaces) fchmod(file.get(), old.st_mode & ACCESSPERMS);
  GCS_RETURN_IF_ERROR(write([&](absl::string_view bytes) { return WriteAll(file, bytes, path); }));
  if (fsync(file.get()) != 0) return FileError("sync", path);
  if (!has_name) {
    const absl::Status linked = Link(nameless, draft);
    if (absl::IsNotFound(linked)) {
      // The folder looked empty meanwhile, and has gone with its last file.
      GCS_ASSIGN_OR_RETURN(const Folder anew, Make(path_));
      GCS_RETURN_IF_ERROR(anew.Link(nameless, draft));
      absl::Status status = anew.Rename(draft, name, create_only);
      unlinkat(anew.descriptor_.get(), draft.c_str(), 0);
      return status;
    }
    GCS_RETURN_IF_ERROR(linked);
  }
  return Rename(draft, name, create_only);
}

absl::Status Folder::Link(const std::string& nameless, const std::string& name) const {
  const int result =
      linkat(AT_FDCWD, nameless.c_str(), descriptor_.get(), name.c_str(), AT_SYMLINK_FOLLOW);
  return result == 0 ? absl::OkStatus() : FileError("create a file in", path_);
}

absl::Status Folder::Rename(const std::string& from, const std::string& to,
                            bool create_only) const {
  const int folder = descriptor_.get();
  const std::string path = path_ + to;
  int result =
      renameat2(folder, from.c_str(), folder, to.c_str(), create_only ? RENAME_NOREPLACE : 0);
  // NFS lacks that flag.
  if (result != 0 && create_only && errno == EINVAL) {
    result = linkat(folder, from.c_str(), folder, to.c_str(), 0);
  }
  if (result != 0) return FileError("create", path);
  return SyncDirectory(descriptor_) ? absl::OkStatus() : FileError("sync the folder of", path);
}

absl::StatusOr<FileSource> FileSource::Open(const std::string& path) {
  FileSource source;
  source.descriptor_ = FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts{};
  if (source.descriptor_.get() < 0 || fstat(source.descriptor_.get(), &facts) != 0) {
    if (errno == ENOTDIR) errno = ENOENT;
    return FileError("open", path);
  }
  if (S_ISDIR(facts.st_mode)) return NotFound(path, " is a folder");
  source.path_ = path;
  source.size_ = facts.st_size;
  return source;
}

absl::StatusOr<size_t> FileSource::operator()(absl::Span<char> buffer) const {
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_.get(), buffer.data(), buffer.size()));
  if (count < 0) return FileError("read", path_);
  return count;
}

absl::Status Drain(Source source, Sink sink) {
  std::vector<char> buffer(128 * kKiB);
  for (;;) {
    GCS_ASSIGN_OR_RETURN(const size_t count, source(absl::MakeSpan(buffer)));
    if (count == 0) return absl::OkStatus();
    GCS_RETURN_IF_ERROR(sink({buffer.data(), count}));
  }
}

absl::StatusOr<std::vector<Object>> ListFiles(const std::string& directory,
                                              absl::string_view prefix) {
  std::vector<Object> found;
  GCS_RETURN_IF_ERROR(Walk(directory, "", prefix, found));
  std::ranges::sort(found, {}, &Object::key);
  return found;
}

}  // namespace gcs::blob
