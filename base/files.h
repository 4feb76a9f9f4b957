#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gcs {

// Owns an open file descriptor, or -1.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// "cannot `action` `path`", with the reason that errno gives.
absl::Status FileError(absl::string_view action, absl::string_view path);

absl::StatusOr<std::string> ReadFile(const std::string& path);
// `name` is for the error.
absl::StatusOr<std::string> ReadAll(const FileDescriptor& file, absl::string_view name);

// Without the byte-order mark that an editor may add.
absl::StatusOr<std::string> ReadText(const std::string& path);
// The first line of that.
absl::StatusOr<std::string> ReadSecret(const std::string& path);

// `name` is for the error.
absl::Status WriteAll(const FileDescriptor& file, absl::string_view content,
                      absl::string_view name);
// Creates or overwrites the file, and returns once its content is on the disk.
absl::Status WriteFileSynced(const std::string& path, absl::string_view content);

}  // namespace gcs
