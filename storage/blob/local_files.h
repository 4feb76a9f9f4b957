#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "storage/blob/store.h"

namespace gcs::blob {

// An open directory.
class Folder {
 public:
  // Creates it and its parents if they are missing.
  static absl::StatusOr<Folder> Make(const std::string& path);
  // The same for one below it, which no symbolic link may lead to.
  absl::StatusOr<Folder> MakeBelow(absl::string_view path) const;

  // Has `write` fill a file, which gets its name only once it is whole and on the disk.
  absl::Status Publish(const std::string& name, bool create_only,
                       absl::FunctionRef<absl::Status(Sink)> write) const;

 private:
  Folder(FileDescriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  absl::StatusOr<Folder> Descend(absl::string_view path, int flags) const;
  absl::StatusOr<Folder> Enter(const std::string& name, int flags) const;

  // Gives the open file without a name this one.
  absl::Status Link(const std::string& nameless, const std::string& name) const;
  absl::Status Rename(const std::string& from, const std::string& to, bool create_only) const;

  FileDescriptor descriptor_;
  std::string path_;  // Empty, or with a slash at its end.
};

// A file that is read from its start. NOT_FOUND also if it is a directory.
class FileSource {
 public:
  static absl::StatusOr<FileSource> Open(const std::string& path);

  absl::StatusOr<size_t> operator()(absl::Span<char> buffer) const;
  uint64_t size() const { return size_; }

 private:
  FileDescriptor descriptor_;
  std::string path_;
  uint64_t size_ = 0;
};

absl::Status Drain(Source source, Sink sink);

// The files under the directory whose paths from there start with `prefix`, which has no slash, and
// a marker for each empty folder. It follows symbolic links, and takes a broken one for an empty
// file, which then cannot be opened.
absl::StatusOr<std::vector<Object>> ListFiles(const std::string& directory,
                                              absl::string_view prefix = "");

}  // namespace gcs::blob
