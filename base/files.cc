#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "absl/strings/strip.h"
#include "base/limits.h"
#include "base/status.h"

namespace gcs {

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

absl::Status FileError(absl::string_view action, absl::string_view path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path));
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) return FileError("open", path);
  return ReadAll(file, path);
}

absl::StatusOr<std::string> ReadAll(const FileDescriptor& file, absl::string_view name) {
  std::string content;
  std::array<char, 64 * kKiB> buffer;
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()));
    if (count < 0) return FileError("read", name);
    if (count == 0) return content;
    content.append(buffer.data(), count);
  }
}

absl::StatusOr<std::string> ReadText(const std::string& path) {
  GCS_ASSIGN_OR_RETURN(const std::string content, ReadFile(path));
  if (content.find('\0') != content.npos) return Invalid(path, " is not UTF-8 text; is it UTF-16?");
  return std::string(absl::StripPrefix(content, "\xEF\xBB\xBF"));
}

absl::StatusOr<std::string> ReadSecret(const std::string& path) {
  GCS_ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  std::string line = text.substr(0, text.find_first_of("\r\n"));
  if (line.empty()) return Invalid("the first line of ", path, " is empty");
  return line;
}

absl::Status WriteAll(const FileDescriptor& file, absl::string_view content,
                      absl::string_view name) {
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), content.data(), content.size()));
    if (count < 0) return FileError("write", name);
    content.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status WriteFileSynced(const std::string& path, absl::string_view content) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (file.get() < 0) return FileError("create", path);
  GCS_RETURN_IF_ERROR(WriteAll(file, content, path));
  return fsync(file.get()) == 0 ? absl::OkStatus() : FileError("sync", path);
}

}  // namespace gcs
